# frozen_string_literal: true

# What an agent does with modules' types before it applies anything: it makes their resources, lets them generate
# others, and asks for their automatic relationships. Whatever would look at the node is unsupported.

require_relative 'agent_attributes'
require_relative 'agent_types'

module Shim
  # The catalog, as rules see it.
  module Agent
    extend Partial

    class << self
      attr_accessor :resources, :found, :is_windows

      def resource(type, title = nil)
        number(type, title)&.then { |found| resources[found] }
      end

      def number(*name)
        found.fetch(name) { found[name] = Shim.ask('yield', *Puppet::Resource.type_and_title(*name).map(&:to_s)) }
      end

      # Gives the fault, if there is one.
      def attempt
        yield
        nil
      rescue StandardError, ScriptError, Unsupported => e
        e
      end

      # Another fault's message is left out, since it may quote a secret.
      def reason(fault)
        fault.is_a?(Unsupported) ? fault.message.delete_suffix(' is not supported') : "code that raises #{fault.class}"
      end

      def refuse(owner, names, subject, &applies)
        owner.prepend(::Module.new do
          names.each do |name|
            define_method(name) do |*arguments, &block|
              Shim.unsupported(subject) if !Types.loading? && (applies.nil? || applies.call)
              super(*arguments, &block)
            end
            ruby2_keywords(name)
            private(name) if owner.private_method_defined?(name)
          end
        end)
      end
    end

    looks = %i[exist? exists? file? directory? symlink? readable? executable? stat lstat size readlink realpath open new]
    [File, FileTest].each { |each| refuse(each.singleton_class, looks, "reading the node's files") }
    refuse(IO.singleton_class, %i[read readlines binread foreach], "reading the node's files")
    refuse(Dir.singleton_class, %i[[] glob entries children exist? chdir home], "reading the node's files")
    refuse(Etc.singleton_class, %i[getpwnam getpwuid getgrnam getgrgid], "reading the node's accounts")
    refuse(IO.singleton_class, %i[popen], 'running a program')
    [Object, Kernel.singleton_class].each { |each| refuse(each, %i[` system spawn exec], 'running a program') }
    refuse(Puppet.singleton_class, %i[[] value], "reading the agent's settings")
    refuse(File.singleton_class, %i[dirname basename expand_path split], 'taking a Windows path apart') { is_windows }
    refuse(Pathname.singleton_class, %i[new], 'taking a Windows path apart') { is_windows }

    Object.prepend(::Module.new { private def require(feature) Types.loading { super(feature) } end })
    [Puppet.singleton_class, Puppet::Type, Puppet::Parameter].product(LEVELS) { |owner, level| owner.define_method(level) { |*| nil } }
    Puppet::Util::Platform.define_singleton_method(:windows?) { Agent.is_windows }
    Puppet::Features.define_singleton_method(:microsoft_windows?) { Agent.is_windows }
    Puppet::Features.define_singleton_method(:posix?) { !Agent.is_windows }
    Puppet::Util.singleton_class.prepend(::Module.new do
      def absolute_path?(path, platform = nil)
        super(path, platform || (Agent.is_windows ? :windows : :posix))
      end
    end)
    [Puppet::Type, Puppet::Parameter].each do |owner|
      owner.define_method(:absolute_path?) { |*arguments| Puppet::Util.absolute_path?(*arguments) }
    end
    Facter.singleton_class.prepend(::Module.new do
      def value(name)
        Types.loading? ? super : Wire.facts.dig(*name.to_s.downcase.split('.'))
      end
    end)
  end

  # A resource goes by its number. Each operation answers with rows, and says why for any row that it cannot give.
  module Operations
    class << self
      def agent_start(_, is_windows)
        Agent.resources = []
        Agent.found = {}
        Agent.is_windows = is_windows
        [[], []]
      end

      # The values that identify each of these new resources.
      def agent_add(_, entries)
        first = Agent.resources.size
        entries.each do |type, title, given|
          fault = Agent.attempt { Agent.resources << Puppet::Type.type(type).new(given.merge('title' => title)) }
          Agent.resources << Puppet::Type::Component.new(title: title).tap { |made| unmade[made] = fault } if fault
        end
        rows(first) do |resource, try|
          try.call('rules') { raise unmade.delete(resource) if unmade.key?(resource) }
          key = nil
          Agent.attempt { key = resource.class.key_attributes.sort.map { |name| resource[name] } }
          key&.all? { |part| part.nil? || part.is_a?(String) } ? [[key]] : []
        end
      end

      def agent_generate(_, first)
        rows(first) do |resource, try|
          next [] unless resource.respond_to?(:generate)

          try.call('generate') do
            [resource.generate].flatten.compact.map do |made|
              [made.type.to_s, made.title.to_s, made.original_parameters.transform_keys(&:to_s), resource.depthfirst?]
            end
          end
        end
      end

      def agent_relate(_)
        numbers = {}.compare_by_identity
        Agent.resources.each_with_index { |resource, number| numbers[resource] = number }
        rows(0) do |resource, try|
          resource.class.rules.flat_map do |kind, rules|
            rules.select { |type, _| type?(type) }.flat_map do |type, rule|
              try.call("#{kind}(:#{type})") do
                [resource.instance_eval(&rule) || []].flatten.compact.map do |other|
                  [kind.to_s, other.is_a?(Puppet::Type) ? numbers[other] : Agent.number(type, other)]
                end
              end
            end
          end
        end
      end

      private

      # A rule about anything else, such as a class or a defined type, is never run.
      def type?(name)
        name = name.to_s.downcase
        (@is_type ||= {}).fetch(name) do
          @is_type[name] = Types.loading { MODULE_LIBRARIES.any? { |folder| File.file?("#{folder}/puppet/type/#{name}.rb") } }
        end || Types::KNOWN.key?(name.to_sym)
      end

      def unmade
        @unmade ||= {}.compare_by_identity
      end

      def rows(first)
        Agent.found = {}
        unknown = []
        found = Agent.resources.drop(first).each.with_index(first).flat_map do |resource, number|
          try = lambda do |rule, &block|
            given = []
            fault = Agent.attempt { given = block.call }
            unknown << [number, rule, Agent.reason(fault)] if fault
            given
          end
          yield(resource, try).map { |row| [number, *row] }
        end
        [found, unknown]
      end
    end
  end
end
