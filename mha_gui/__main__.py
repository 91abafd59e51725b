from mha_gui.cli import main

raise SystemExit(main())
