# frozen_string_literal: true

# Both of Puppet's APIs for functions. Their signatures are checked on the Python side.

module Puppet::Functions
  extend Shim::Partial

  # One way of calling a function.
  class Dispatch
    def initialize(method_name, is_mismatch = false)
      @method_name = method_name
      @injections = []
      @described = { 'parameters' => [], 'block' => nil, 'returns' => nil, 'is_mismatch' => is_mismatch }
    end

    { param: '', required_param: '', optional_param: '?', repeated_param: '*', optional_repeated_param: '*',
      required_repeated_param: '+' }.each do |name, mark|
      define_method(name) { |type, _name| @described['parameters'] << "#{type.to_s.strip}#{mark}" }
    end

    def block_param(*type_and_name)
      raise ArgumentError, "a block's name must be a Symbol" unless type_and_name.empty? || type_and_name.last.is_a?(Symbol)

      @described['block'] = type_and_name.size == 2 ? type_and_name.first.to_s : 'Callable'
    end
    alias required_block_param block_param

    def optional_block_param(*type_and_name)
      @described['block'] = "Optional[#{block_param(*type_and_name)}]"
    end

    def return_type(type)
      @described['returns'] = type.to_s
    end

    def scope_param
      @injections << [@described['parameters'].size + @injections.size, -> { Puppet::Parser::Scope.new('caller') }]
    end

    def cache_param
      @injections << [@described['parameters'].size + @injections.size, -> { Shim.compile[:cache] ||= Cache.new }]
    end

    %i[script_compiler_param compiler_param pal_compiler_param].each do |name|
      define_method(name) { Shim.unsupported("#{name} in a Ruby function") }
    end

    def invoke(instance, arguments, &block)
      @injections.each { |place, value| arguments.insert([place, arguments.size].min, value.call) }
      instance.send(@method_name, *arguments, &block)
    end

    def to_h
      @described
    end
  end

  Dispatcher = Struct.new(:dispatches) do
    def dispatch(instance, _scope, arguments, &block)
      values = arguments.map { |argument| argument unless argument.is_a?(Puppet::Parser::Scope) }
      found = dispatches.find { |each| Shim.ask('takes', each.to_h['parameters'], values) }
      raise ArgumentError, "#{instance.class.name}() has no signature for these arguments" unless found

      found.invoke(instance, arguments, &block)
    end
  end

  # What `cache_param` gives.
  class Cache
    def initialize
      @tables = {}.compare_by_identity
    end

    def retrieve(owner)
      @tables[owner] ||= {}
    end
  end

  class Function
    class << self
      attr_accessor :name

      def dispatches
        @dispatches ||= []
      end

      def dispatcher
        Dispatcher.new(dispatches)
      end

      # One that has a `call` of its own is handed any arguments, and chooses its dispatch itself.
      def described
        return { 'dispatches' => dispatches.map(&:to_h), 'types' => types } if instance_method(:call).owner == Function

        anything = Dispatch.new(:call).tap { |each| each.repeated_param('Any', :values) && each.optional_block_param }
        { 'dispatches' => [anything.to_h], 'types' => [] }
      end

      def types
        @types ||= []
      end

      def dispatch(method_name, &block)
        dispatches << Dispatch.new(method_name).tap { |each| each.instance_eval(&block) if block }
      end

      def argument_mismatch(method_name, &block)
        dispatches << Dispatch.new(method_name, true).tap { |each| each.instance_eval(&block) }
      end

      def local_types(&block)
        found = types
        Object.new.tap { |builder| builder.define_singleton_method(:type) { |text| found << text } }.instance_eval(&block)
      end

      # Without a dispatch, the method that has the function's name takes any values.
      def dispatch_by_name
        method_name = name.split('::').last
        raise ArgumentError, "the function #{name} has no dispatch and no method #{method_name}" unless method_defined?(method_name)

        marks = { req: :param, opt: :optional_param, rest: :repeated_param }
        kinds = instance_method(method_name).parameters.filter_map { |kind, _| marks[kind] }
        dispatch(method_name) { kinds.each { |kind| send(kind, 'Any', :value) } }
      end
    end

    def initialize(*); end

    def call(scope, *arguments, &block)
      self.class.dispatcher.dispatch(self, scope, arguments, &block)
    end

    def closure_scope
      Puppet::Parser::Scope.new('top')
    end

    def call_function(name, *arguments, &block)
      closure_scope.call_function(name, arguments, &block)
    end

    def loader
      Puppet::Parser::Loader.new
    end
  end

  class InternalFunction < Function
    def call_function_with_scope(scope, name, *arguments, &block)
      scope.call_function(name, arguments, &block)
    end
  end

  def self.create_function(name, base = Function, &block)
    function = Class.new(base)
    function.name = name.to_s
    function.class_eval(&block)
    function.dispatch_by_name if function.dispatches.empty?
    function
  end
end

module Puppet::Parser::Functions
  extend Shim::Partial
  Legacy = Struct.new(:name, :arity, :gives_value, :body)

  class << self
    attr_reader :latest

    def newfunction(name, options = {}, &body)
      method_name = :"real_function_#{name}_#{body.object_id}"
      Puppet::Parser::Scope.define_method(method_name, &body)
      @latest = Legacy.new(name.to_s, options[:arity] || -1, options[:type] == :rvalue, method_name)
    end

    def function(name, *)
      (Shim::Types.loading? || Shim.ask('older_function_exists', name.to_s)) && "function_#{name}"
    end

    # Functions are loaded when they are called.
    def autoloader
      Class.new { %i[loadall load loaded?].each { |name| define_method(name) { |*| true } } }.new
    end
  end
end

module Puppet::DataTypes
  extend Shim::Partial

  class Builder
    attr_reader :described

    def initialize(name)
      @described = { name: name.to_s }
    end

    %i[interface implementation_class].each { |name| define_method(name) { |value| @described[name] = value } }

    def implementation(&block)
      @described[:implementation] = block
    end

    def load_file(name)
      require name
    end
  end

  def self.create_type(name, &block)
    Builder.new(name).tap { |builder| builder.instance_eval(&block) }.described
  end
end

module Shim
  # A lambda of Puppet code, as a Ruby block.
  class Lambda < Proc
    attr_accessor :arity, :parameter_count

    def self.of(fewest, most)
      made = new { |*arguments| Shim.ask('yield', *arguments) }
      made.arity = fewest == most ? fewest : -fewest - 1
      made.parameter_count = most || fewest + 1
      made
    end
  end

  # What a request can ask for. Each takes the path of a file first.
  module Operations
    LOADED = {}

    class << self
      def describe_function(path, name)
        function = function(path, name)
        [function.is_a?(Class) ? function.described : { 'arity' => function.arity }, helpers]
      end

      def call_function(path, name, number, *arguments)
        function = function(path, name)
        instance = Shim.compile[function] ||= function.new(nil, nil)
        is_plain = function.instance_method(:call).owner == Puppet::Functions::Function
        return function.dispatches[number].invoke(instance, arguments, &Shim.request.block) if is_plain

        instance.call(Puppet::Parser::Scope.new('caller'), *arguments, &Shim.request.block)
      end

      def call_legacy(path, name, arguments)
        function = function(path, name)
        result = Puppet::Parser::Scope.new('caller').send(function.body, arguments)
        result if function.gives_value
      end

      def describe_data_type(path, _name)
        [evaluated(path).values_at(:name, :interface), helpers]
      end

      def call_member(path, member, receiver, *arguments)
        type = evaluated(path)
        attributes = receiver.instance_variable_get(:@members)
        if (kind = type[:implementation_class])
          names = kind.instance_method(:initialize).parameters.map { |_, name| name.to_s }
          object = kind.respond_to?(:from_asserted_hash) ? kind.from_asserted_hash(attributes) : kind.new(*attributes.values_at(*names))
        else
          object = Class.new { attr_reader(*attributes.keys) }.tap { |made| made.class_eval(&type[:implementation]) }.new
          attributes.each { |name, value| object.instance_variable_set("@#{name}", value) }
        end
        object.public_send(member, *arguments, &Shim.request.block)
      end

      private

      def evaluated(path)
        LOADED.fetch(path) { LOADED[path] = eval(SOURCES.fetch(path), TOPLEVEL_BINDING.dup, path) }
      end

      def function(path, name)
        LOADED.fetch([path, name]) do
          made = evaluated(path)
          made = Puppet::Parser::Functions.latest if path.end_with?("/parser/functions/#{name}.rb")
          is_function = made.is_a?(Puppet::Parser::Functions::Legacy) || (made.is_a?(Class) && made < Puppet::Functions::Function)
          raise ArgumentError, "it does not define the function #{name}" unless is_function && made.name.casecmp?(name)

          LOADED[[path, name]] = made
        end
      end

      # The files of modules that have been required so far.
      def helpers
        $LOADED_FEATURES.reject { |path| !path.start_with?('/') || path.start_with?(RbConfig::CONFIG['rubylibprefix'], RbConfig::CONFIG['rubyarchdir'], __dir__) }
      end
    end
  end
end
