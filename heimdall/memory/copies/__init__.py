"""The copy of each store, outside the work tree.

It is a folder of generations. Each mirrors one unbroken history of the store, so a store that was begun anew, replaced
or turned back starts another and takes nothing from the earlier ones.
"""
