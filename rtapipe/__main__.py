from rtapipe.cli import main

main()
