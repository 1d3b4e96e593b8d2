from dshrig.bundle.main import main

main()
