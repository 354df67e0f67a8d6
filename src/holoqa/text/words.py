"""The English words that say little about what a question is on."""

_LISTED = """what which who whom whose when where why how many much
    a an the this that these those of in on at to for from by with as about into and or
    is are was were be been am do does did has have had can could should would will may must
    i me my we our you your he him his she her it its they them their there s t"""
FUNCTION_WORDS = frozenset(_LISTED.split())
