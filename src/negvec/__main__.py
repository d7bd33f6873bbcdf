from negvec.cli import main

main()
