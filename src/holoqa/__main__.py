"""``python -m holoqa``"""

from holoqa.cli.main import main

main()
