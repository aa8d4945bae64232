"""Every limit in one place. Past a budget the analysis loses precision; past an input limit it refuses."""

# Input limits.
SOURCE_BYTES = 16 * 2**20
NOTEBOOK_BYTES = 1024 * 2**20  # with its outputs; its code counts as source
CELL_MAGICS = 500  # IPython's own limit
TEXT_IR_BYTES = 256 * 2**20
DATA_BYTES = 16 * 2**20  # of a data file that its reader goes through; the sizes in a larger one are unknown
DATA_HEADER_BYTES = 4 * 2**30  # of one whose header is all that is read
RECURSION_FRAMES = 30_000  # Python frames for walking nested syntax; calls in the program use none

# Abstract values.
UNION_MEMBERS = 4  # like members kept apart before they merge
LEADING_AXES = 6  # that are tried before the last sizes of the arrays of unknown rank in one application, in all
UNRANKED_OPERANDS = 2  # such arrays in one application
IDENTIFIED_CONTEXTS = 16  # typings of one function before the sizes of its arguments lose their identities
UNION_CASES = 64  # combinations of union members tried for one application
VALUE_WEIGHT = 250_000  # values inside one value, counted as a tree
VALUE_DEPTH = 64
GROWING_DEPTH = 5  # nesting of a value that deepens round a loop or a recursion
OPTIONAL_KEYS = 64  # keys that a dict may or may not have, each kept with its own type
SIZE_TERMS = 32  # terms in one symbolic size
FOLDED_BITS = 4096  # the largest integer computed during analysis
FOLDED_ITEMS = 4096  # the longest string or container computed during analysis
COLLECTED_ITEMS = 64  # the longest range or array whose items are kept one by one in a container

# Loops and recursion.
RANGE_TRIPS = 20  # a constant range or a decided `while` is peeled up to this trip count
RESHAPING_TRIPS = 128  # or up to here, if each iteration changes an array's shape, or makes a layer of a model
CHEAP_TRIP_STEPS = 24  # so is a decided `while` that fills a list, or whose iterations take no more applications
CONTAINER_TRIPS = 2048
NESTED_TRIPS = 400  # product of the trip counts of nested loops that are peeled
PEELED_TRIPS = 2  # iterations peeled from a longer loop, before its fixed point
CHEAP_LOOP_STEPS = 1000  # of a fixed point, times its repeats, up to which an unpeeled loop's end is examined
UNROLLED_TRIPS = 3  # a loop this short is unrolled, even where it could stay a loop
SHORT_TRIPS = 8  # and one this short, if that lets a tuple or a run-time call go
DECIDED_RECURSION = 48  # depth to which recursion on known values is followed
GROWING_RECURSION = 6  # widenings of one recursion before its mutable arguments are given up
CONTEXTS = 256  # typings of one function before its constant arguments are erased

# Operations that are traced back from an undecided test.
TESTED_OPERATIONS = 4  # to see whether it asks unknown code
TRACED_OPERATIONS = 8  # to see whether it depends on the program's data

# Applications evaluated for one entry point.
EXACT_STEPS = 400_000  # then loops are no longer peeled
TOTAL_STEPS = 1_500_000  # then calls are treated as unknown code

# Entries in the tables that outlive an analysis.
CACHED_OBJECTS = 300_000  # objects that analyses have made, after which the tables are looked over
CACHED_APPLICATIONS = 50_000
UNCOLLECTED_BYTES = 128 * 2**20  # of the arrays that new programs refer to, after which the collector is run
UNCOLLECTED_OBJECTS = 2_000_000  # that a command makes before the collector is run, which is about 200 MB
FORK_SECONDS = 1  # a fork waits so long for another thread's analysis, and then leaves it unfinished in the child

# Arrays.
TRACED_CALLS = 4  # inside one another, through which an array is known to be new when its shape is assigned
ARRAY_RANK = 64  # NumPy's own limit
LISTED_ITEMS = 64  # pieces of a split array, or elements of `tolist`, that are typed one by one

# Source that is not imported.
CLASS_VARIANTS = 4  # different classes that one class statement may give
CONSTRUCTIONS = 4  # different calls of a constructor with which an error in a method is confirmed
COMMAND_LINES = 24  # with one option or another, under which a script is checked besides the empty one and any
COMMAND_LINE_STEPS = 60_000  # applications evaluated, after which no more of those are tried
IMPORT_DEPTH = 100  # modules that are being read inside one another
WORKING_FOLDERS = 2  # folders above a script's package in which Python may have been started
PATH_EDIT_STEPS = 20_000  # statements of one module that are followed to compute its edits of `sys.path`
PATH_EDIT_CALLS = 6  # and the calls inside one another
IMPORTING_FILES = 32  # files that import a module, directly or not, among which its scripts are looked for
HOST_SCRIPTS = 4  # those of them under which a module that fails by itself is checked again
RECENT_LINES = 20_000  # of the files that were read last, which stay parsed though no module needs them
FOLLOWED_LINES = 10_000  # lines in a module's imports, beyond which calls into them are followed only with shapes
ESCAPE_STEPS = 20_000  # applications evaluated in one module for the functions that unknown code is given
SHORT_ESCAPE_STEPS = 3000  # the same, if neither it nor its imports make arrays
FUNCTION_STEPS = 20_000  # applications evaluated for one function that nothing calls
FUNCTION_SECONDS = 10  # then `check` gives up on a function that nothing calls
FILE_SECONDS = 60  # then `check` gives up on a file
CACHE_FILES = 16  # kept in a cache folder, each for one installation and set of options
HASHED_BYTES = 4 * 2**20  # the cache takes a larger file for unchanged while its size and times are

# Data files.
LISTED_FILES = 1000  # names in a folder that are known one by one
WRITTEN_NAMES = 8  # that one expression may give a written file, before it may be any

# The effort of `check`, which grows with the code that it reaches.
STEPS_PER_DESCRIBED_CALL = 1500  # that `check` may spend for each place that calls the code of a description
STEPS_PER_APPLICATION = 24  # earned by each application that is met for the first time
STEPS_PER_IMPORTED_APPLICATION = 8  # while a module is imported; its own check looks closer
STEPS_PER_PLAIN_APPLICATION = 12  # in a script without arrays, or in functions that nothing calls
STEPS_PER_DISTANT_APPLICATION = 1  # in another file of a large project
STEPS_PER_LAYER = 60  # granted for each layer of a model, where it is made, called or listed
GRANTS = 64  # at one place
FREE_APPLICATIONS = 100  # whose steps are granted at the start
ARRAY_TYPINGS = 128  # of one operation on arrays, each of which earns as a new application does
HURRIED_VISITS = 8  # of a nested loop, after which the objects that are made for each visit are given up
HURRIED_OBJECTS = 100  # that a call's arguments may reach, if it is to be followed when no steps are left
HURRIED_CONTEXTS = 2  # that a function may still get when no steps are left; then it is unknown code
HURRIED_ARRAY_CONTEXTS = 4  # or these, if it is given a shape

# Emitted code.
EXPRESSION_DEPTH = 40  # nesting of one expression; Python's parser stops at 200
EXPRESSION_PARTS = 24  # pieces of an expression that is still nested into one from another source line
LINE_WIDTH = 120
LITERAL_ITEMS = 64  # the longest tuple or array that is emitted item by item
RELEASED_BYTES = 256  # a smaller array is not worth a `del`
LADDER_INDENTS = 8  # past this depth a chain of `else` branches is written flat
PYTHON_INDENTS = 99  # CPython's own limits
PYTHON_BLOCKS = 20

# The walk from the objects that the analysis does not model, to what they can reach.
REACHED_OBJECTS = 4000  # from data, at each call of a program. Past it, unknown code may change every older object
LIBRARY_OBJECTS = 200_000  # from the state of libraries, which is walked again only when it changes
GUARDED_OBJECTS = 1000  # both of those, for a program with no gradient, which loses little by knowing less
REFERENCES_PER_OBJECT = 25  # on average, so that long lists of numbers and strings count too
CONTAINED_OBJECTS = 500  # in a container of `collections` or a namespace that is modelled. Each call checks them all
GROWTH_ITERATIONS = 2**30  # of a loop or a recursion, in which an integer may be seen to outgrow int64
GROWTH_SHARES = 8  # that estimate skips rounds, for as long as no integer grows by more than one part in so many
GROWTH_STEPS = 300_000  # applications that are looked at for that, in all
CACHED_RESULTS = 512  # entries of a `functools.cache` that are looked at

# Compiled programs.
REMEMBERED_CHANGES = 1024  # globals that made earlier programs stale
STATE_ROUNDS = 64  # analyses of one function, each starting from the state that the last one left
JIT_PROGRAMS = 128  # kept for one function
TRACEBACK_LINES, TRACEBACK_FILES = 256, 8  # kept, so that raising again at the same place parses nothing

# Gradients.
FLATTENED_DEPTH = 64  # nested calls that are inlined before a function is differentiated
SHARED_SIZE, SHARED_SAVING = 50, 500  # a function this large stays a call, if that saves so many applications
RECENT_DERIVATIVES = 64  # results of `grad` that are kept, so that asking again compiles nothing
NESTED_JUMPS = 12  # early exits in a row whose continuations nest, one in the other
CARRIED_RESULTS = 32  # results of inner branches that a branch hands to the reverse pass one by one, not in a tuple
SMALL_ARRAY = 1024  # elements, up to which adding an array of zeros costs next to nothing
SMALL_PART = 8  # a loop that reads less than one such part of an array adds to its cotangent in place
SEPARATE_ITEMS = 256  # the longest sequence whose items get their cotangents one by one

# The standard library.
UNROLLED_ITEMS = 16  # items that `tuple`, `sum` and their like take one by one in the typed program

# The explorer and the notebook display.
EXPLAINED_GAPS = 16  # different unknown parts of one type whose causes are traced
EXPLAINED_CAUSES = 4  # for each of them
SHOWN_PARTS = 200  # values inside one type
SHOWN_CHARACTERS = 2000  # of one type, or one line of IR
SHOWN_CONTEXTS = 50  # in a notebook
SHOWN_LINES = 400  # of a program in a notebook

# The optimizer.
INLINED_SIZE = 6  # a function of at most this many applications is inlined at every call
INLINED_GROWTH = 48  # applications that inlining a larger function at all its calls may add
INLINED_NESTING = 12  # regions inside one another after inlining; Python allows 20 nested loops
INLINED_RETURNS = 8  # early returns that become the branches of conditionals
FLATTENED_ITEMS = 32  # the longest tuple that is passed as separate values
FOLDED_WEIGHT = 64  # values inside a constant that is repeated at each use
SMALL_BYTES = 4096  # an array this small may be kept alive for longer than the source keeps it
SHARED_DISTANCE = 32  # ... past this many other allocations
REWRITE_GENERATIONS = 200  # rewrites in a row that consume only what rewrites made
REWRITES_PER_NODE = 100
OPTIMIZER_ROUNDS = 8
RULE_TRIALS = 60  # inputs on which `check_rule` runs each program
CHAINED_MATRICES = 5  # factors whose cheapest order is found at once
MISSES_SHOWN = 5
SCANNED_NODES = 256  # applications between the ends of a match that are looked at one by one

# `anfer.lower`.
UNROLLED_ITERATIONS = 1024  # of a loop that cannot stay one, and items of an argument that is a list
LOWERING_ROUNDS = 32  # times that a loop's body is written before what it carries settles
DOUBLING_STEPS = 32  # of a recurrence along an axis whose size is not a constant: enough for 2**32 elements
LOWERING_STEPS = 2_000_000  # applications evaluated

# Users' domains.
FACT_WIDENINGS = 200  # a longer chain of widenings is taken for one that never ends
EXACT_WRITES = 8  # changes to the facts about what an array was given, before they are widened
BLANK_ARRAYS = 4  # blank arrays from one place whose later contents are kept apart
