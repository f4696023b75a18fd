"""The aspect that walks the build graph, and the one that makes its verdicts count."""

load("@rules_go//go:def.bzl", "GoArchive")
load(":capture.bzl", "GO_TOOLCHAIN", "capture_packages", "capture_std", "is_test", "unjudged_flag")
load(":tool.bzl", "FLAG_ATTRS", "run_on_facts")

GcgateInfo = provider(
    doc = "What gcgate can do for a target. Nothing runs until one of these files is asked for.",
    fields = {
        "own": "Outputs for the packages that the target compiles.",
        "below": "Outputs for every package that the target depends on.",
        "importable": "Bundles that an importer of the target may need.",
        "imports": "Bundles that the target's sources may need, wherever they are compiled.",
        "toolchain_std": "Bundles of the standard library that the target compiles against, or provides.",
    },
)

# These lead to the standard library.
_STD_ATTRS = ["_go_context_data", "_stdlib", "stdlib"]

# These lead to rules_go's own Go code, which is no part of the program.
_MACHINERY_ATTRS = _STD_ATTRS + ["_bincov", "_nogo", "_testmain_additional_deps"]

# These lead to files and programs, never to imports.
_FILE_ATTRS = ["cdeps", "data", "embedsrcs", "srcs", "tools"]

def _outputs(bundles = [], std = [], verdicts = [], json = []):
    return struct(bundles = depset(bundles), std = depset(std), verdicts = depset(verdicts), json = depset(json))

def _merge(parts):
    return struct(
        bundles = depset(transitive = [part.bundles for part in parts]),
        std = depset(transitive = [part.std for part in parts]),
        verdicts = depset(transitive = [part.verdicts for part in parts]),
        json = depset(transitive = [part.json for part in parts]),
    )

def reached(infos):
    """Returns the outputs for some targets and all that they depend on."""
    return _merge([part for info in infos for part in (info.own, info.below)])

def _dependencies(ctx):
    """Returns pairs of an attribute's name and the GcgateInfo of a target in it."""
    pairs = []
    for name in dir(ctx.rule.attr):
        value = getattr(ctx.rule.attr, name)
        if type(value) == "dict":
            value = value.keys() + value.values()
        for dep in value if type(value) == "list" else [value]:
            if type(dep) == "Target" and GcgateInfo in dep:
                pairs.append((name, dep[GcgateInfo]))
    return pairs

def _judge(ctx, bundles, imports, std):
    inputs = dict(judged = depset(bundles), imported = imports)
    verdict = ctx.actions.declare_file(ctx.label.name + ".gcgate/verdict.txt")
    run_on_facts(
        ctx,
        "enforce",
        std = std,
        outputs = {"o": verdict},
        policy = ctx.files._policy,
        baseline = ctx.files._baseline,
        mnemonic = "GcgateEnforce",
        progress_message = "Judging %{label} by the gcgate policy",
        **inputs
    )
    json = []
    if not ctx.label.workspace_name and not is_test(ctx):
        json.append(ctx.actions.declare_file(ctx.label.name + ".gcgate.json"))
        run_on_facts(
            ctx,
            "facts",
            std = depset(),
            outputs = {"o": json[0]},
            mnemonic = "GcgateFacts",
            progress_message = "Writing the facts of %{label}",
            **inputs
        )
    return _outputs(bundles, std.to_list(), [verdict], json)

def _capture_impl(target, ctx):
    std, below, imports = [], [], []

    # A gcgate_test reports on its dependencies itself, maybe by another policy.
    for name, dep in _dependencies(ctx) if ctx.rule.kind != "gcgate_test" else []:
        if name in _STD_ATTRS:
            std.append(dep.toolchain_std)
        if name in _MACHINERY_ATTRS:
            continue

        # An embedded library is compiled as part of this one, and may not compile alone.
        below += [dep.below] if name == "embed" else [dep.own, dep.below]
        if name not in _FILE_ATTRS:
            imports.append(dep.imports if name == "embed" else dep.importable)

    built_std = capture_std(target, ctx)
    std = depset(built_std) if built_std else depset(transitive = std)
    imports = depset(transitive = imports)
    bundles = capture_packages(target, ctx)
    own = _outputs()
    if bundles:
        own = _judge(ctx, bundles, imports, depset() if unjudged_flag(target, ctx) else std)
    is_program = GoArchive in target and getattr(target[GoArchive].source, "is_main", False)
    return [GcgateInfo(
        own = own,
        below = _merge(below),
        importable = depset() if is_program else depset(bundles, transitive = [imports]),
        imports = imports,
        toolchain_std = std,
    )]

capture = aspect(
    implementation = _capture_impl,
    doc = "Registers the actions that capture and judge each Go package.",
    # A program can lie behind any attribute, such as those of a filegroup or genrule.
    attr_aspects = ["*"],
    apply_to_generating_rules = True,
    attrs = FLAG_ATTRS,
    provides = [GcgateInfo],
    toolchains = [config_common.toolchain_type(GO_TOOLCHAIN, mandatory = False)],
)

def _gcgate_impl(target, _ctx):
    outputs = reached([target[GcgateInfo]])
    return [OutputGroupInfo(_validation = outputs.verdicts, gcgate_facts = outputs.json)]

gcgate = aspect(
    implementation = _gcgate_impl,
    doc = "Fails the build if a Go package in or below a target breaks the policy.",
    apply_to_generating_rules = True,
    requires = [capture],
)
