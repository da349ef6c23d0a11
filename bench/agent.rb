# frozen_string_literal: true

# Puppet's own code, given a catalog a line, does what an agent does before it changes anything.
# With the argument `windows` it takes this machine for Windows, though the providers stay as they are.

require 'puppet'
require 'tmpdir'

PURGING = %i[resources tidy user firewallchain].freeze # what these generate comes from this machine

def pretend_windows
  Puppet::Type.loadall
  Puppet::Type.eachtype { |type| type.suitableprovider && type.defaultprovider }
  Puppet::Util::Platform.define_singleton_method(:windows?) { true }
  Puppet::Type.type(:filebucket).attrclass(:path).define_method(:default) { 'C:/bucket' }
  Puppet::Type.type(:filebucket).define_singleton_method(:mkdefaultbucket) { new(name: 'puppet') }
  File.singleton_class.prepend(Module.new do
    def expand_path(path, *)
      path.is_a?(String) && path.match?(%r{\A[a-z]:[\\/]}i) ? path[0, 2] + super(path[2..].tr('\\', '/').squeeze('/')) : super
    end
  end)
end

def graph_of(data, environment)
  catalog = Puppet::Resource::Catalog.from_data_hash(data)
  catalog.environment_instance = environment
  Puppet::Pops::Evaluator::DeferredResolver.resolve_and_replace(nil, catalog, environment, false)
  catalog = catalog.to_ral.tap(&:finalize)
  generator = Puppet::Transaction::AdditionalResourceGenerator.new(catalog, nil, nil)
  catalog.vertices.each { |each| generator.generate_additional_resources(each) unless PURGING.include?(each.type) }
  catalog.relationship_graph
end

# Only when its turn comes does a resource look for its Deferred values, schedule and source. No other host is asked.
def begin_turn(resource, resolves)
  return if resource.type == :whit

  Puppet::Transaction.allocate.tap { |it| it.catalog = resource.catalog }.send(:resolve_resource, resource) if resolves
  schedule = Puppet::Transaction::ResourceHarness.allocate.schedule(resource)
  return if resource.type != :file || (schedule && schedule[:period] == :never)

  sources = Array(resource[:source])
  resource.retrieve if sources.any? && sources.all? { |each| each.to_s.start_with?('puppet:///') }
end

def answer(request, environment)
  started = Time.now
  graph = graph_of(request['catalog'], environment)
  cycles = graph.find_cycles_in_graph.size
  seconds = Time.now - started
  name = ->(each) { "#{each.type}[#{each.instance_variable_get(:@title)}]" } # some types give themselves another
  found = { seconds: seconds, cycles: cycles, edges: graph.edges.map { |edge| [edge.source, edge.target].map(&name) } }
  graph.vertices.each { |each| begin_turn(each, request['resolves']) }
  found
rescue StandardError => e
  (found || {}).merge(error: e.message.dup.force_encoding('UTF-8').scrub)
end

$stdout.sync = true
Dir.mktmpdir do |scratch|
  Puppet.initialize_settings(%w[conf var code log run].map { |name| "--#{name}dir=#{scratch}" })
  Puppet[:default_file_terminus] = :file_server
  Puppet::Util::Log.close_all
  Puppet::Util::Log.define_singleton_method(:newmessage) { |_| nil }
  pretend_windows if ARGV == ['windows']
  contexts = Hash.new do |known, modulepath|
    $LOAD_PATH.concat(modulepath.flat_map { |folder| Dir["#{folder}/*/lib"] } - $LOAD_PATH)
    environment = Puppet::Node::Environment.create(:production, modulepath)
    known[modulepath] = { current_environment: environment, loaders: Puppet::Pops::Loaders.new(environment), rich_data: true }
  end
  $stdin.each_line do |line|
    request = JSON.parse(line)
    context = contexts[request['modulepath']]
    Puppet.override(context) { puts JSON.generate(answer(request, context[:current_environment])) }
  end
end
