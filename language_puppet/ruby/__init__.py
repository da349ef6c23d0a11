"""The worker that runs modules' Ruby, without the Puppet gem."""
