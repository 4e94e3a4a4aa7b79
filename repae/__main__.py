from repae.cli.main import main

main()
