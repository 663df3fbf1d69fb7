from coscientist.cli.main import main

main()
