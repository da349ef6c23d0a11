# frozen_string_literal: true

# Resource types. A compiler needs only their attributes, their namevars and their title patterns.

module Puppet
  # The body of a parameter is run for the sake of `isnamevar`; the rest of what it says is for the agent.
  class Parameter
    extend Shim::Partial

    class << self
      attr_accessor :name

      def isnamevar
        @isnamevar = true
      end

      def isnamevar?
        @isnamevar
      end

      def include(*parts)
        super(*parts.grep_v(Class))
      end
    end
  end
  Property = Class.new(Parameter)

  class Type
    extend Shim::Partial

    class << self
      attr_reader :name, :parameters, :properties

      def newtype(name, options = {}, &block)
        type = Class.new(self == Type ? options[:parent] || Type : self)
        type.send(:start, name.to_s.downcase.to_sym)
        constant = type.name.to_s.capitalize
        Type.const_set(constant, type) if constant.match?(/\A[A-Z]\w*\z/)
        Shim::Types::KNOWN[type.name] = type
        type.class_eval(&block) if block
        type
      end

      def type(name)
        Shim.unsupported("Puppet::Type.type(:#{name}) in a Ruby function") unless Shim::Types.loading?
        Shim::Types::KNOWN.fetch(name.to_sym) do
          require "puppet/type/#{name}"
          Shim::Types::KNOWN.fetch(name.to_sym) { Class.new(Type).tap { |stand_in| stand_in.send(:start, name) } }
        end
      end

      def newparam(name, options = {}, &block)
        parameters[name.to_sym] = attribute(name, options, &block)
      end

      def newproperty(name, options = {}, &block)
        properties[name.to_sym] = attribute(name, options, &block)
      end

      def ensurable(&block)
        newproperty(:ensure, &block)
      end

      def newmetaparam(*)
        Shim.unsupported('a new metaparameter')
      end

      def metaparams
        %i[noop schedule audit loglevel alias tag require subscribe before notify stage]
      end

      def provide(*)
        newparam(:provider) unless parameters.key?(:provider)
      end
      alias providify provide

      def attrclass(name)
        parameters[name] || properties[name]
      end
      alias paramclass attrclass

      def key_attributes
        parameters.select { |name, parameter| name == :name || parameter.isnamevar? }.keys
      end

      def isomorphic?
        @isomorphic != false
      end

      def title_patterns
        raise DevError, "the type #{name} has several namevars, so it needs title_patterns" if key_attributes.size > 1

        key_attributes.map { |key| [/(.*)/m, [[key]]] }
      end

      private

      def start(name)
        @name = name
        @parameters = {}
        @properties = {}
      end

      def attribute(name, options, &block)
        parent = options[:parent]
        made = Class.new(parent.is_a?(Class) && parent <= Parameter ? parent : Parameter)
        made.name = name.to_sym
        made.isnamevar if options[:namevar]
        made.class_eval(&block) if block
        made
      end
    end
  end

  class Provider < Parameter; end

  module ResourceApi
    extend Shim::Partial

    def self.register_type(definition)
      Type.newtype(definition[:name]) do
        provide
        definition[:attributes].each { |name, each| newparam(name, namevar: each[:behaviour].to_s == 'namevar' || each[:behavior].to_s == 'namevar') }
        newparam(:rsapi_custom_insync_trigger) if definition[:features]&.include?('custom_insync')
        patterns = definition[:title_patterns]&.map { |each| [each[:pattern], each[:pattern].names.map { |name| [name.to_sym] }] }
        first = definition[:attributes].keys.find { |name| parameters[name.to_sym].isnamevar? }
        define_singleton_method(:title_patterns) { patterns || [[/(.*)/m, [[first]]]] }
      end
    end
  end
end

module Shim
  module Types
    KNOWN = {}

    class << self
      def loading?
        @loading
      end

      def loading
        before = @loading
        @loading = true
        yield
      ensure
        @loading = before
      end
    end
  end

  module Operations
    class << self
      def describe_type(path, name)
        type = resource_type(path, name) or return [nil, helpers]
        patterns = Types.loading { type.title_patterns }.map do |pattern, targets|
          [pattern, targets.map { |target| Array(target).first.to_s }, targets.any? { |target| Array(target)[1] }]
        end
        attributes = (type.parameters.keys + type.properties.keys).map(&:to_s)
        [{ 'attributes' => attributes, 'keys' => type.key_attributes.map(&:to_s), 'isomorphic' => type.isomorphic?, 'patterns' => patterns }, helpers]
      end

      def parse_title(path, name, title)
        pattern, targets = resource_type(path, name).title_patterns.find { |each, _| each.match?(title) }
        targets.zip(pattern.match(title).captures).to_h { |(key, convert), text| [key.to_s, convert ? convert.call(text) : text] }
      end

      # From here on, this process runs types as an agent would, and is of no use to a compile.
      def agent_type(path, name)
        require_relative 'agent'
        !resource_type(path, name).nil?
      end

      private

      def resource_type(path, name)
        Types::KNOWN[name.to_sym] || Types.loading { evaluated(path) }.then { Types::KNOWN[name.to_sym] }
      rescue NoMethodError, TypeError, ArgumentError => e
        Types::KNOWN.delete(name.to_sym)
        # Our stand-ins answer nil to most of what a type asks while it loads, so Puppet may well get past this.
        raise Unsupported, "a type that fails outside Puppet (#{e.message.lines.first&.chomp}) is not supported", e.backtrace
      end
    end
  end
end
