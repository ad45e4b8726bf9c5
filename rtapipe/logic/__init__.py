"""The science logic: which analyses should exist, and making it so.

`rules` holds the pure functions. The modules beside it apply them to the database, in this order:
`inbox` takes the next rows, `notices`, `observations` and `deliveries` record what they say and
note what they touch on an `Agenda`, and `reconciler` brings those analyses in line with the rules.
"""
