from language_puppet.cli import main

main()
