from bertcl.cli import main

main()
