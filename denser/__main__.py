from denser.cli import main

main()
