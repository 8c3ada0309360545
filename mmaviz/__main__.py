from mmaviz.cli import main

raise SystemExit(main())
