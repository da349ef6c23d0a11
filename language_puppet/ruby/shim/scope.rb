# frozen_string_literal: true

module Puppet::Parser
  # A scope of the compile that is under way: the caller's, the node's ('global') or the top one.
  class Scope
    include Shim::Partial
    extend Shim::Partial
    Source = Struct.new(:name, :type, :module_name)
    Default = Struct.new(:name, :value)

    # With `only_reads`, its user is known not to change what `to_hash` gives, so that need not be a copy.
    def initialize(where, only_reads = false)
      @__where = where
      @__only_reads = only_reads
    end

    # Outside `catch(:undefined_variable)`, the setting `strict` decides what comes of an unknown variable.
    def lookupvar(name, _options = nil)
      raise Puppet::ParseError, "the name of a variable must be a String, not #{name.inspect}" unless name.is_a?(String)

      found = find_variable(name)
      return found.first unless found.empty?

      begin
        throw :undefined_variable
      rescue UncaughtThrowError
        ask('variable', name, true).first
      end
    end
    alias [] lookupvar

    def include?(name)
      !find_variable(name).first.nil?
    end

    def exist?(name)
      ask('variable_exists', name)
    end

    def setvar(name, value, _options = nil)
      raise Puppet::ParseError, "#{name.inspect} cannot be the name of a variable" if !name.is_a?(String) || name.match?(/^[0-9]+$/)

      ask('set_variable', name, value)
      value
    end
    alias []= setvar

    def to_hash(*)
      visible = Shim.request.variables[@__where.to_sym] ||= Shim::Wire.facts.merge(ask('variables')).tap(&:compact!).freeze
      @__only_reads ? visible : visible.merge
    end

    def call_function(name, arguments, &block)
      ask('call', name.to_s, [*arguments], &block)
    end

    def method_missing(name, *arguments, &block)
      return super unless name.start_with?('function_')
      raise ArgumentError, "#{name} takes its arguments in one array" unless arguments.first.is_a?(Array)

      ask('call_older', name.to_s.delete_prefix('function_'), arguments.first, &block)
    end

    def respond_to_missing?(name, _private = false)
      name.start_with?('function_') && ask('older_function_exists', name.to_s.delete_prefix('function_'))
    end

    Shim::LEVELS.each { |level| define_method(level) { |text = nil| ask('log', level.to_s, text.to_s, true) unless level == :debug } }

    def fail(*arguments)
      raise arguments.first.is_a?(Class) ? arguments.shift : Puppet::Error, arguments.join(' ')
    end

    def source
      name, module_name = ask('source')
      kind, rest = name.split(' ', 2)
      Source.new(rest || name, rest ? { 'define' => :definition, 'node' => :node }[kind] : :hostclass, module_name)
    end

    def resource
      Puppet::Resource.described(ask('container'))
    end

    def findresource(type, title = nil)
      catalog.resource(type, title)
    end

    def lookupdefaults(type)
      ask('defaults', type).to_h { |name, value| [name.to_sym, Default.new(name.to_sym, value)] }
    end

    def parent_module_name
      lookupvar('caller_module_name')
    end

    def find_global_scope
      @__where == 'top' ? self : Scope.new('global')
    end

    def with_global_scope
      yield find_global_scope
    end

    def compiler
      Compiler.new
    end

    def catalog
      Catalog.new
    end

    def environment
      Environment.new
    end

    private

    def ask(service, *arguments, &block)
      Shim.ask_in(@__where, service, arguments, &block)
    end

    def find_variable(name)
      Shim.request.variables[@__where == 'caller' ? name : [@__where, name]] ||= ask('variable', name, false)
    end
  end

  class Compiler
    include Shim::Partial
    Node = Struct.new(:name, :environment)

    def topscope
      Scope.new('top')
    end

    def loaders
      Loader.new
    end

    def node
      Node.new(Shim.ask('node').first, environment)
    end

    %i[catalog environment findresource].each { |name| define_method(name) { |*arguments| topscope.send(name, *arguments) } }
  end

  # Stands for each of Puppet's loaders, and for the set of them.
  class Loader
    include Shim::Partial

    def private_environment_loader
      self
    end
    alias public_environment_loader private_environment_loader

    def load(kind, name)
      Shim.unsupported("loading a #{kind} in Ruby code") unless kind == :function
      ->(scope, *arguments, &block) { scope.call_function(name, arguments, &block) } if Shim.ask('function_exists', name.to_s)
    end
  end

  class Catalog
    include Shim::Partial

    def resource(type, title = nil)
      name = type.respond_to?(:name) && title ? type.name : type
      Puppet::Resource.described(Shim.ask('find_resource', name.nil? ? 'Class' : name.to_s, title&.to_s))
    end

    def resources
      Shim.ask('resources').map { |details| Puppet::Resource.described(details) }
    end

    %w[classes tags].each { |name| define_method(name) { Shim.ask(name) } }

    def name
      Shim.ask('node').first
    end

    def environment
      Shim.ask('node').last
    end
  end

  class Environment
    include Shim::Partial

    def to_s
      Shim.ask('node').last
    end

    def name
      to_s.to_sym
    end

    def module(name)
      Puppet::Module.find(name)
    end
  end
end
