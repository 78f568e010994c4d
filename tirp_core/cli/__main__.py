from tirp_core.cli import main

main()
