# frozen_string_literal: true

# Puppet loads much of Ruby's library, and modules count on that. Here each part is loaded when it is first used.

lazy = {
  'base64' => %i[Base64], 'cgi' => %i[CGI], 'date' => %i[Date DateTime], 'digest' => %i[Digest], 'erb' => %i[ERB],
  'etc' => %i[Etc], 'fileutils' => %i[FileUtils], 'forwardable' => %i[Forwardable SingleForwardable], 'ipaddr' => %i[IPAddr],
  'openssl' => %i[OpenSSL], 'ostruct' => %i[OpenStruct], 'pathname' => %i[Pathname], 'rubygems' => %i[Gem],
  'securerandom' => %i[SecureRandom], 'set' => %i[Set], 'shellwords' => %i[Shellwords], 'stringio' => %i[StringIO],
  'socket' => %i[Socket BasicSocket Addrinfo IPSocket TCPSocket TCPServer UDPSocket UNIXSocket SocketError], 'strscan' => %i[StringScanner],
  'tempfile' => %i[Tempfile], 'timeout' => %i[Timeout], 'uri' => %i[URI], 'yaml' => %i[YAML], 'psych' => %i[Psych],
  'zlib' => %i[Zlib], 'rbconfig' => %i[RbConfig], 'net/http' => %i[Net], 'bigdecimal' => %i[BigDecimal], 'singleton' => %i[Singleton],
  'benchmark' => %i[Benchmark], 'delegate' => %i[Delegator SimpleDelegator], 'find' => %i[Find], 'logger' => %i[Logger],
  'monitor' => %i[Monitor MonitorMixin], 'open3' => %i[Open3], 'optparse' => %i[OptionParser], 'resolv' => %i[Resolv],
  'ripper' => %i[Ripper], 'syslog' => %i[Syslog], 'tsort' => %i[TSort],
  'concurrent' => %i[Concurrent], 'deep_merge/core' => %i[DeepMerge], 'hocon' => %i[Hocon], 'multi_json' => %i[MultiJson]
}.each { |feature, names| names.each { |name| Object.autoload(name, feature) unless Object.const_defined?(name) } }

{
  'yaml' => { Object => %i[to_yaml] }, 'set' => { Enumerable => %i[to_set] }, 'uri' => { Kernel => %i[URI] },
  'pathname' => { Kernel => %i[Pathname] }, 'shellwords' => { String => %i[shellescape shellsplit], Array => %i[shelljoin] },
  'time' => { Time => %i[iso8601 rfc2822 rfc822 httpdate xmlschema],
              Time.singleton_class => %i[parse strptime iso8601 rfc2822 rfc822 httpdate xmlschema zone_offset] },
  'date' => { Time => %i[to_date to_datetime to_time] }, 'tmpdir' => { Dir.singleton_class => %i[tmpdir mktmpdir] },
  'digest' => { Object => %i[Digest] }, 'delegate' => { Object => %i[DelegateClass] }, 'openssl' => { Integer => %i[to_bn] }
}.each do |feature, owners|
  owners.each do |owner, names|
    names.reject { |name| owner.method_defined?(name) }.each do |name|
      owner.define_method(name) do |*arguments, &block|
        owner.remove_method(name)
        require feature
        send(name, *arguments, &block)
      end
      owner.send(:ruby2_keywords, name)
    end
  end
end

module Shim
  MODULE_LIBRARIES = ARGV.shift(ARGV.size).freeze

  # `require` that finds gems only when it has to. It takes Puppet's own files as loaded, even where they are installed.
  module Requiring
    RUBYS_OWN = $LOAD_PATH.dup.freeze
    PUPPETS_OWN = %r{\A(puppet|facter|hiera|semantic_puppet|puppet_x\z)(/|\.rb\z|\z)}.freeze

    private

    def require(feature)
      # A part such as 'uri/generic' would set off the loading of its whole, which needs that part.
      whole = LAZY[feature.to_s[%r{\A\w+(?=/)}]]
      require(whole) if whole && whole != feature.to_s && !caller_locations(1, 1)[0].path.start_with?(*RUBYS_OWN)
      return super unless feature.to_s.match?(PUPPETS_OWN)

      found = MODULE_LIBRARIES.map { |folder| "#{folder}/#{feature.to_s.delete_suffix('.rb')}.rb" }.find { |path| File.file?(path) }
      found ? super(found) : false
    rescue LoadError => e
      raise unless e.path == feature.to_s
      raise if $LOADED_FEATURES.any? { |path| path.end_with?('/rubygems.rb') }

      super('rubygems')
      super
    end
  end
end

Shim::Requiring::LAZY = lazy.keys.to_h { |feature| [feature[/\w+/], feature] }.freeze
Object.prepend(Shim::Requiring)

module Kernel
  private

  # Puppet's translation of messages.
  def _(text)
    text
  end

  def n_(one, many, count)
    count == 1 ? one : many
  end
end
