"""The flight record: memory over time, the incidents in it, and what is filling up now. The watcher writes it."""
