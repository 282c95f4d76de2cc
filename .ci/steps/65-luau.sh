#!/usr/bin/env bash
# Lints and type-checks the scripts of the built-in scenes with Luau's own analyser.
set -euo pipefail

build=target/luau-check
checker=$build/luau-check

# Prints one translation unit of these files, which compiles several times faster than they do apart.
unite() {
    printf '#include "%s"\n' "$@" | grep -v Autocomplete
}

if [[ ! $checker -nt .ci/luau-check/main.cpp || ! $checker -nt .ci/luau-check/Cargo.lock ]]; then
    rm -rf $build
    cargo vendor --quiet --locked --manifest-path .ci/luau-check/Cargo.toml $build/vendor >/dev/null
    luau=$build/vendor/luau-analyze/luau
    # In one unit these private names would clash with those of other files.
    sed -i -E 's/\b(StackPusher|isMetamethod|getIdentifierOfBaseVar|createmetatable)\b/&2/g' \
        "$luau"/{Analysis/src/NonStrictTypeChecker,Analysis/src/TypeInfer,VM/src/lveclib}.cpp
    compile=(c++ -std=c++17 -w -xc++ -c - -I"$luau"/{Analysis,Ast,Common,Compiler,Config,VM}/include)
    unite "$luau"/{Common,Ast,Compiler,VM}/src/*.cpp | "${compile[@]}" -o $build/language.o &
    unite "$luau"/{Config,Analysis}/src/*.cpp .ci/luau-check/main.cpp | "${compile[@]}" -o $build/analysis.o
    wait $!
    c++ $build/{analysis,language}.o -pthread -o $checker
fi

$checker docs/spritecast.d.luau assets/scenes/*/*.luau tests/bench/scripts/*.luau

# The checker has to be able to fail, on a type and on a lint.
for wrong in 'world.spawn({ x = "far" })' 'local unused = 1'; do
    echo "$wrong" >$build/wrong.luau
    if $checker docs/spritecast.d.luau $build/wrong.luau >/dev/null; then
        echo "the checker accepts: $wrong" >&2
        exit 1
    fi
done
