from lineage_viewer.cli import main

main()
