# frozen_string_literal: true

# The parts of Puppet's Ruby API that modules use while a catalog is compiled, apart from scopes and Pcore.

module Shim
  # Whatever else is asked of one of our stand-ins is unsupported, by name. While a resource type loads, an unknown
  # constant is let pass, since it is nearly always something that only the agent would use.
  module Partial
    def const_missing(name)
      Shim.unsupported("#{self}::#{name} in Ruby code") unless Types.loading?
      Class.new(Puppet::Parameter).extend(Partial)
    end

    def method_missing(name, *)
      return super if name.start_with?('to_')

      Shim.unsupported("#{is_a?(Module) ? "#{self}." : "#{self.class}#"}#{name} in Ruby code") unless Types.loading?
    end
  end

  LEVELS = %i[debug info notice warning err alert emerg crit].freeze

  # A value that stays on the Python side.
  class Held
    include Partial

    def self.of(number, kind, text, members)
      types = Puppet::Pops::Types
      name = { 'DataType' => 'PAnyType', 'Alias' => 'PTypeAliasType' }.fetch(kind, "P#{kind}")
      known = { 'Version' => SemanticPuppet::Version, 'VersionRange' => SemanticPuppet::VersionRange }[kind]
      known ||= types.const_defined?(name, false) ? types.const_get(name) : types::PAnyType if members.key?('type_name')
      (known || self).new(number, text, members)
    end

    def initialize(number, text, members)
      @number = number
      @text = text
      @members = members
    end

    def method_missing(name, *)
      @members.fetch(name.to_s) { super }
    end

    def ==(other)
      other.is_a?(Held) && other.to_s == @text
    end
    alias eql? ==

    def hash
      @text.hash
    end

    def to_s
      @text
    end
    alias inspect to_s

    def to_wire
      ['held', @number]
    end

    def encode_with(_coder)
      Shim.unsupported('writing a type, a target or another object as YAML')
    end
  end
end

def Object.const_missing(name)
  name == :Bolt ? Shim.unsupported("Bolt's own Ruby code") : super
end

module SemanticPuppet
  extend Shim::Partial
  Version = Class.new(Shim::Held).extend(Shim::Partial)
  VersionRange = Class.new(Shim::Held).extend(Shim::Partial)

  Version::ValidationFailure = Class.new(ArgumentError)

  [[Version, 'SemVer', Version::ValidationFailure], [VersionRange, 'SemVerRange', ArgumentError]].each do |kind, name, refusal|
    kind.define_singleton_method(:parse) do |text|
      Shim.ask('call', 'new', [Shim.ask('parse_type', name), text])
    rescue StandardError => e
      raise refusal, e.message
    end
  end

  class Version
    include Comparable

    def <=>(other)
      Shim.ask('compare', self, other)
    end

    %i[major minor patch].each_with_index { |name, place| define_method(name) { to_s.split('.')[place].to_i } }
  end

  class VersionRange
    def include?(version)
      Shim.ask('in_range', self, version)
    end
    alias cover? include?
    alias === include?
  end
end

module Facter
  extend Shim::Partial
  LINUX = { 'kernel' => 'Linux', 'os' => { 'name' => 'Debian', 'family' => 'Debian', 'release' => { 'major' => '12', 'full' => '12.0' } } }.freeze

  # A type is loaded once for all nodes, and Puppet gives it the facts of the machine that compiles.
  def self.value(name)
    Shim.unsupported('Facter.value in Ruby code') unless Shim::Types.loading?
    LINUX.dig(*name.to_s.downcase.split('.'))
  end
end

module PuppetX; end

module Puppet
  extend Shim::Partial
  PUPPETVERSION = '8.10.0'

  class Error < RuntimeError
    def initialize(message = nil, *)
      super(message)
    end
  end
  %i[ParseError DevError ResourceError ExecutionFailure].each { |name| const_set(name, Class.new(Error)) }
  ParseErrorWithIssue = Class.new(ParseError)
  PreformattedError = Class.new(ParseErrorWithIssue)

  module DataBinding
    LookupError = Class.new(PreformattedError)
  end

  # Only what Ruby itself has counts as present.
  module Features
    extend Shim::Partial

    class << self
      def posix?
        true
      end

      def microsoft_windows?
        false
      end

      def add(*); end
    end
  end

  class << self
    def version
      PUPPETVERSION
    end

    def [](name)
      return if Shim::Types.loading?

      value = Shim.ask('setting', name.to_s)
      name.to_sym == :strict ? value.to_sym : value
    end
    alias value []

    def settings
      self
    end

    def features
      Features
    end

    def lookup(name)
      return Parser::Scope.new('top') if name == :global_scope
      return Parser::Scope.new('top').environment if name == :current_environment
      return Shim::Held.new(nil, name.to_s, Parser::Scope.new('top')['trusted']) if name == :trusted_information

      Shim.unsupported("Puppet.lookup(:#{name}) in Ruby code")
    end

    Shim::LEVELS.each do |level|
      define_method(level) { |text = nil| Shim.ask('log', level.to_s, text.to_s, false) unless level == :debug || Shim::Types.loading? }
    end

    def deprecation_warning(text, key = nil)
      warn_once('deprecations', key || text, text)
    end

    def warn_once(kind, key, text, *)
      Shim.compile[[kind, key]] ||= warning(text) || true
    end
  end

  module Util
    extend Shim::Partial

    module_function

    def absolute_path?(path, platform = :posix)
      path.match?(platform == :windows ? %r{\A([a-z]:[\\/]|[\\/]{2}[^\\/]+[\\/][^\\/]+)}i : %r{\A/})
    end

    def deterministic_rand_int(seed, limit)
      Random.new(seed).rand(limit)
    end

    def deterministic_rand(seed, limit)
      deterministic_rand_int(seed, limit).to_s
    end

    module Package
      def self.versioncmp(*arguments)
        return Gem::Version.new(arguments[0]) <=> Gem::Version.new(arguments[1]) if Shim::Types.loading?

        (Shim.compile[:versions] ||= {})[arguments] ||= Shim.ask('call', 'versioncmp', arguments)
      end
    end

    module Platform
      extend Shim::Partial

      %i[windows? jruby? fips_enabled?].each { |name| define_singleton_method(name) { false } }
    end

    module Json
      extend Shim::Partial
      ParseError = JSON::ParserError

      def self.load(text, options = {})
        JSON.parse(text, options)
      end

      def self.dump(value, options = {})
        options[:pretty] ? JSON.pretty_generate(value) : value.to_json
      end
    end

    module Yaml
      extend Shim::Partial
      YamlLoadError = Class.new(Error)

      def self.safe_load(text, classes = [], file = nil)
        YAML.safe_load(text, permitted_classes: classes, aliases: true, filename: file) || false
      rescue Psych::Exception => e
        raise YamlLoadError, e.message
      end
    end
  end

  module FileSystem
    extend Shim::Partial

    class << self
      %i[exist? file? directory? readable? executable? symlink? read binread readlink stat size expand_path].each do |name|
        define_method(name) { |path, options = {}| File.public_send(name, path.to_s, **options) }
      end

      def read_preserve_line_endings(path)
        File.binread(path.to_s).force_encoding('UTF-8')
      end

      def pathname(path)
        Pathname.new(path)
      end
    end
  end

  class Module
    include Shim::Partial
    extend Shim::Partial
    attr_reader :name, :path

    def self.find(name, _environment = nil)
      path = Shim.ask('module_path', name.to_s)
      path && new(name, path)
    end

    def initialize(name, path)
      @name = name
      @path = path
    end

    def file(name)
      Shim.ask('find_in_modules', 'files', "#{@name}/#{name}")
    end

    def template(name)
      Shim.ask('find_in_modules', 'templates', "#{@name}/#{name}")
    end

    def metadata
      File.exist?("#{@path}/metadata.json") ? JSON.parse(File.read("#{@path}/metadata.json")) : {}
    end

    def version
      metadata['version']
    end
  end

  # A reference to a resource, or with `details`, a resource of the catalog as it was when it was asked for.
  class Resource
    include Shim::Partial
    extend Shim::Partial
    attr_reader :type, :title

    def self.type_and_title(type, title)
      type, title = type.to_s.match(/^([^\[\]]+)\[(.+)\]$/m)&.captures || raise(ArgumentError, "'#{type}' needs a title") unless title
      type = capitalized(type.respond_to?(:name) ? type.name.to_s : type.to_s)
      [type, type == 'Class' ? capitalized(title.to_s) : title]
    end

    def self.capitalized(name)
      name.match?(/\A[A-Z]/) ? name : name.split('::').map(&:capitalize).join('::')
    end

    def self.described(details)
      details && Parser::Resource.allocate.tap { |made| made.send(:fill, details['type'], details['title'], details) }
    end

    def initialize(type, title = nil)
      fill(*self.class.type_and_title(type, title), 'parameters' => {})
    end

    %w[file line tags].each { |name| define_method(name) { @details[name] } }
    %w[virtual exported].each { |name| define_method("#{name}?") { @details[name] } }

    def [](name)
      name.to_s == 'title' ? @title : @details['parameters'][name.to_s]
    end

    def to_hash
      { name: @title }.merge(@details['parameters'].compact.transform_keys(&:to_sym))
    end

    def name
      self[:name] || @title
    end

    def tagged?(*names)
      names.any? { |name| tags.include?(name.to_s.downcase) }
    end

    def valid_parameter?(name)
      Shim.ask('valid_parameter', @type, @title, name.to_s)
    end

    def ==(other)
      other.is_a?(Resource) && to_s == other.to_s
    end

    def to_s
      "#{@type}[#{@title}]"
    end
    alias ref to_s

    def inspect
      "#{self}#{to_hash.inspect}"
    end

    def to_wire
      ['reference', @type, @title]
    end

    private

    def fill(type, title, details)
      @type = type
      @title = title
      @details = details
    end
  end

  module Parser
    extend Shim::Partial
    Resource = Class.new(Puppet::Resource)

    module Files
      extend Shim::Partial

      { find_file: 'files', find_template: 'templates' }.each do |name, folder|
        define_singleton_method(name) { |path, _environment = nil| path.start_with?('/') ? path : Shim.ask('find_in_modules', folder, path) }
      end
    end
  end
end
