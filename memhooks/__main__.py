from memhooks.cli.app import main

main()
