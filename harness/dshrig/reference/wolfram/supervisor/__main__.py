from dshrig.reference.wolfram.supervisor.main import main

main()
