// `luau-check DEFINITIONS SCRIPT...` prints every type error and lint in strict mode, and fails if there is one.

#include <fstream>
#include <iostream>
#include <iterator>

#include "Luau/BuiltinDefinitions.h"
#include "Luau/Frontend.h"

struct Files : Luau::FileResolver {
    std::optional<Luau::SourceCode> readSource(const Luau::ModuleName& path) override {
        std::ifstream file(path);
        if (!file) throw std::runtime_error("cannot read " + path);
        return Luau::SourceCode{{std::istreambuf_iterator<char>(file), {}}, Luau::SourceCode::Module};
    }
};

int main(int count, char** arguments) {
    if (count < 3) return 2;
    Files files;
    Luau::NullConfigResolver configuration;
    configuration.defaultConfig.mode = Luau::Mode::Strict;
    Luau::FrontendOptions options;
    options.runLintChecks = true;
    Luau::Frontend frontend(&files, &configuration, options);
    frontend.setLuauSolverMode(Luau::SolverMode::New);
    Luau::registerBuiltinGlobals(frontend, frontend.globals);

    int status = 0;
    auto report = [&](const char* path, const Luau::Location& place, const std::string& message) {
        std::cout << path << ':' << place.begin.line + 1 << ':' << place.begin.column + 1 << ": " << message << '\n';
        status = 1;
    };
    auto source = files.readSource(arguments[1])->source;
    auto loaded = frontend.loadDefinitionFile(frontend.globals, frontend.globals.globalScope, source, "@world", false);
    for (auto& error : loaded.parseResult.errors) report(arguments[1], error.getLocation(), error.getMessage());
    if (loaded.module) {
        for (auto& error : loaded.module->errors) report(arguments[1], error.location, Luau::toString(error));
    }
    if (!loaded.success) return 1;

    for (int at = 2; at < count; at++) {
        auto result = frontend.check(arguments[at]);
        for (auto& error : result.errors) report(arguments[at], error.location, Luau::toString(error));
        for (auto& lint : result.lintResult.errors) report(arguments[at], lint.location, lint.text);
        for (auto& lint : result.lintResult.warnings) report(arguments[at], lint.location, lint.text);
    }
    return status;
}
