# frozen_string_literal: true

# Resources as an agent has them: made of their attributes, and with their types' automatic relationships.

module Puppet
  class Type
    RULES = %i[autorequire autosubscribe autobefore autonotify].freeze

    class << self
      def rules
        @rules ||= RULES.to_h { |kind| [kind, {}] }
      end

      RULES.each { |kind| define_method(kind) { |other, &block| rules[kind][other] = block } }

      def validate(&block)
        define_method(:validate, &block)
      end

      def type(name)
        Shim::Types::KNOWN.fetch(name.to_sym) do
          require "puppet/type/#{name}"
          Shim::Types::KNOWN[name.to_sym]
        end
      end

      def newproperty(name, options = {}, &block)
        properties[name.to_sym] = attribute(name, { parent: Property }.merge(options), &block)
      end

      def ensurable(&block)
        newproperty(:ensure, parent: Property::Ensure, &block || proc { defaultvalues })
      end

      prepend(::Module.new do
        private def attribute(name, options)
          define_method("#{name}?") { true if [true, :true].include?(self[name]) } if options[:boolean]
          super.tap { |made| made.options = options }
        end
      end)
    end

    attr_reader :title, :original_parameters

    def initialize(given)
      given = given.transform_keys(&:to_sym)
      keys = self.class.key_attributes
      @title = given.delete(:title) || given[:name] || given[keys.first]
      implied = keys.empty? ? {} : Shim::Operations.parse_title(nil, type, @title.to_s).transform_keys(&:to_sym)
      @original_parameters = implied.merge(given.transform_keys { |name| attribute_named(name) }).compact
      @parameters = {}
      names = keys | self.class.properties.keys.partition { |name| name == :ensure }.flatten | self.class.parameters.keys
      set, unset = (names | @original_parameters.keys).partition { |name| @original_parameters.key?(name) }
      set.each { |name| settle(name) { @original_parameters[name] } }
      unset.each { |name| settle(name) { |made| made.default || nil } }
      Shim::Agent.attempt { validate } # it may fill in values
    end

    def validate; end

    def [](name)
      provider if name.to_sym == :provider && !@parameters.key?(:provider)
      parameter(name)&.value
    end
    alias value []
    alias should []

    def []=(name, value)
      settle(attribute_named(name)) { value }
    end

    def parameter(name)
      @parameters[attribute_named(name)]
    end
    alias property parameter

    def parameters
      @parameters.dup
    end

    def managed?
      self.class.properties.keys.any? { |name| should(name) }
    end

    def name
      self[:name]
    end

    def type
      self.class.name
    end

    def ref
      "#{type.capitalize}[#{title}]"
    end
    alias to_s ref
    alias inspect ref

    def catalog
      Shim::Agent
    end

    def provider
      Shim.unsupported('asking a provider')
    end

    def depthfirst?
      false
    end

    private

    def attribute_named(name)
      keys = self.class.key_attributes
      name.to_sym == :name && keys.size == 1 ? keys.first : name.to_sym
    end

    def settle(name)
      kind = self.class.attrclass(name) || Parameter
      made = @parameters[name] = kind.new(self)
      fault = Shim::Agent.attempt do
        next @parameters.delete(name) if (value = yield made).nil?

        provider if kind.options&.key?(:required_features)
        Shim.unsupported('reading a Deferred value') if [value].flatten.any?(Shim::Held)
        made.value = value
      end
      @parameters[name] = Shim::UnknownAttribute.new(fault) if fault
    end

    # The core types' own rules are in Python. These are for modules' rules to look at, and to generate.
    %i[component exec file filebucket group notify package resources schedule service stage tidy user whit].each do |name|
      newtype(name) do
        newparam({ exec: :command, file: :path, tidy: :path }.fetch(name, :name), namevar: true)
        newproperty(:ensure) { munge { |value| value.to_s.match?(/\A[a-z]+\z/) ? value.to_s.to_sym : value } }
      end
    end
    %i[Owner Group Mode].each { |name| File.const_set(name, Class.new(Property)) }
  end

  ResourceApi.singleton_class.prepend(::Module.new do
    def register_type(definition)
      type = super
      features = definition[:features] || []
      definition[:attributes].each { |name, each| type.attrclass(name.to_sym).defaultto(each[:default]) }
      type.define_method(:generate) { provider } if features.include?('custom_generate')
      Type::RULES.each do |kind|
        definition[kind]&.each do |other, values|
          type.public_send(kind, other.downcase.to_sym) do
            [values].flatten.flat_map do |value|
              next value unless value.to_s.start_with?('$')

              features.include?('canonicalize') ? provider : self[value[1..]]
            end
          end
        end
      end
    end
  end)
end
