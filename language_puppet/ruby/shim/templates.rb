# frozen_string_literal: true

module Puppet::Parser
  # The `self` of an ERB template.
  class TemplateWrapper
    # Apart from the rest of the shim, so that a template sees none of its local variables or constants.
    def self.compiled(*arguments)
      eval(arguments[0].sub(/\A(?:#.*\n)?/) { "proc do\n" } << "\nend", nil, arguments[1], 0)
    end

    def initialize(file)
      @__file__ = file
      @__scope__ = Scope.new('caller')
    end

    def file
      @__file__
    end

    def scope
      @__scope__
    end

    def has_variable?(name)
      scope.include?(name.to_s)
    end

    def classes
      scope.catalog.classes
    end

    def all_tags
      scope.catalog.tags
    end

    def tags
      raise NotImplementedError, "a template has no 'tags'; use 'all_tags'"
    end

    Shim::LEVELS.each { |level| define_method(level) { |text| Puppet.send(level, text) } }

    def to_s
      "template[#{@__file__ || 'inline'}]"
    end
    alias inspect to_s
  end
end

module Shim::Operations
  TEMPLATES = {}

  # An inline template goes by the digest of its text.
  def self.render(key, names, *values)
    file = key if key.start_with?('/')
    template = TEMPLATES[key] ||= begin
      Puppet::Parser::TemplateWrapper.compiled(ERB.new(Shim::SOURCES.fetch(key), trim_mode: '-').src.dup.force_encoding('UTF-8'), file || '(erb)')
    end
    wrapper = Puppet::Parser::TemplateWrapper.new(file)
    wrapper.scope.to_hash.each { |name, value| wrapper.instance_variable_set("@#{name.gsub(/\W/, '_')}", value) } unless names
    names&.zip(values) do |name, value|
      Shim.request.variables[name] = [value]
      wrapper.instance_variable_set("@#{name}", value) unless value.nil? || name.include?(':')
    end
    wrapper.instance_exec(&template).dup.force_encoding('UTF-8')
  end
end
