from sidestage.cli import main

main()
