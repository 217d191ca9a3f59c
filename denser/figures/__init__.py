"""Pictures of networks, grammars and runs, used alike by notebooks and widgets.

Import the module that you need: `charts` loads matplotlib, and the others do not.
"""
