// Abreast for C++20: handles that free themselves, and declarations that are derived from C++ types.
//
// It needs neither exceptions nor RTTI. Whatever can fail gives a `Result`. Each handle's `get()` gives its C pointer,
// for the functions of abreast.h that are not wrapped here. The manual is docs/c.md.

#ifndef ABREAST_HPP
#define ABREAST_HPP

#include <array>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <functional>
#include <initializer_list>
#include <memory>
#include <variant>

#include "abreast.h"
#include "abreast_values.hpp"

namespace abreast {

namespace detail {

template <auto free_function>
struct Free {
    void operator()(auto* handle) const { free_function(handle); }
};

template <class T, auto free_function>
using Owned = std::unique_ptr<T, Free<free_function>>;

}  // namespace detail

using Limits = abreast_limits;
using Snapshot = detail::Owned<abreast_snapshot, abreast_snapshot_free>;

// Warnings, or what a reload could not keep.
class Report {
public:
    explicit Report(abreast_report* report) : report_(report) {}

    const abreast_note* begin() const { return report_->notes; }
    const abreast_note* end() const { return report_->notes + report_->count; }
    size_t size() const { return report_->count; }

private:
    detail::Owned<abreast_report, abreast_report_free> report_;
};

class Error : public std::exception {
public:
    explicit Error(abreast_error* error) : error_(error, abreast_error_free) {}

    // The whole text, with places and the trace.
    const char* what() const noexcept override { return error_->text; }
    const char* message() const { return error_->message; }
    abreast_error_kind kind() const { return error_->kind; }
    std::span<const abreast_note> notes() const { return {error_->report.notes, error_->report.count}; }
    const abreast_error* get() const { return error_.get(); }

private:
    std::shared_ptr<abreast_error> error_;
};

// A value or an error.
template <class T = void>
class [[nodiscard]] Result {
    using Held = std::conditional_t<std::is_void_v<T>, std::monostate, T>;

public:
    Result(const Held& value) : state_(value) {}
    Result(Held&& value) : state_(std::move(value)) {}
    Result(Error error) : state_(std::move(error)) {}
    // From what a C function has returned.
    explicit Result(abreast_error* error) requires std::is_void_v<T> {
        if (error) state_ = Error(error);
    }

    bool ok() const { return state_.index() == 0; }
    const Error& error() const { return std::get<Error>(state_); }

    // Moves the value out. If there is an error it throws that, or where there are no exceptions, prints it and aborts.
    T value() {
        if (!ok()) {
#ifdef __cpp_exceptions
            throw error();
#else
            std::fprintf(stderr, "%s\n", error().what());
            std::abort();
#endif
        }
        if constexpr (!std::is_void_v<T>) return std::get<Held>(std::move(state_));
    }

private:
    std::variant<Held, Error> state_;
};

// A host function may take a `Call&` as its first parameter, which scripts leave out.
class Call {
public:
    explicit Call(abreast_call* call) : call_(call) {}

    // What `Program::start` was given.
    template <class T>
    T* context() const {
        return static_cast<T*>(abreast_call_context(call_));
    }
    // The script gets this error once the function has returned, and its result is ignored.
    void raise(const char* message) { abreast_raise(call_, message); }
    // If either of these gives false, the function should return.
    [[nodiscard]] bool poll() { return abreast_call_poll(call_); }
    [[nodiscard]] bool take_steps(uint64_t steps) { return abreast_call_take_steps(call_, steps); }
    abreast_call* get() const { return call_; }

private:
    abreast_call* call_;
};

template <class Signature>
class Function;

class Script;

class Program {
public:
    explicit Program(abreast_program* program) : program_(program) {}

    // A script whose top-level statements have run.
    Result<Script> start(const Limits& limits = {}, void* context = nullptr) const;
    // A script that waits for `run` or `load`.
    Result<Script> instantiate(const Limits& limits = {}, void* context = nullptr) const;
    bool has_function(const std::string& name) const { return abreast_program_has_function(get(), name.c_str()); }
    abreast_program* get() const { return program_.get(); }

    Result<Report> warnings() const {
        abreast_report* report;
        if (auto* error = abreast_program_warnings(get(), &report)) return Error(error);
        return Report(report);
    }

private:
    detail::Owned<abreast_program, abreast_program_free> program_;
};

class Script {
public:
    explicit Script(abreast_script* script) : script_(script) {}

    Result<> run() { return Result<>(abreast_script_run(get())); }
    Result<> finish() { return Result<>(abreast_script_finish(get())); }
    Result<> restore(const Snapshot& snapshot) { return Result<>(abreast_script_restore(get(), snapshot.get())); }
    // Any thread may call this at any time.
    void cancel() const { abreast_script_cancel(get()); }
    abreast_script* get() const { return script_.get(); }

    // Finds a function and checks its types, as in `function<void(std::span<Unit>, double)>("tick")`.
    template <class Signature>
    Result<Function<Signature>> function(const std::string& name) {
        abreast_function* function;
        const std::string declaration = Function<Signature>::declaration(name);
        if (auto* error = abreast_script_function(get(), declaration.c_str(), &function)) return Error(error);
        return Function<Signature>(function);
    }

    template <class T>
    Result<T> global(const std::string& name) {
        abreast_value value;
        if (auto* error = abreast_script_get(get(), (Type<T>::name() + " " + name).c_str(), &value))
            return Error(error);
        return Type<T>::from(value);
    }

    template <class T>
    Result<> set_global(const std::string& name, const T& value) {
        Scratch scratch;
        return Result<>(abreast_script_set(get(), (Type<T>::name() + " " + name).c_str(), Type<T>::to(value, scratch)));
    }

    Result<uint64_t> hash() {
        uint64_t hash;
        if (auto* error = abreast_script_hash(get(), &hash)) return Error(error);
        return hash;
    }

    Result<Snapshot> snapshot() {
        abreast_snapshot* snapshot;
        if (auto* error = abreast_script_snapshot(get(), &snapshot)) return Error(error);
        return Snapshot(snapshot);
    }

    Result<Report> reload(const Program& program) {
        abreast_report* losses;
        if (auto* error = abreast_script_reload(get(), program.get(), &losses)) return Error(error);
        return Report(losses);
    }

    Result<std::vector<uint8_t>> save() {
        abreast_buffer* buffer;
        if (auto* error = abreast_script_save(get(), &buffer)) return Error(error);
        const detail::Owned<abreast_buffer, abreast_buffer_free> owned(buffer);
        return std::vector<uint8_t>(buffer->data, buffer->data + buffer->size);
    }

    Result<Report> load(std::span<const uint8_t> save) {
        abreast_report* losses;
        if (auto* error = abreast_script_load(get(), save.data(), save.size(), &losses)) return Error(error);
        return Report(losses);
    }

private:
    detail::Owned<abreast_script, abreast_script_free> script_;
};

inline Result<Script> Program::instantiate(const Limits& limits, void* context) const {
    abreast_script* script;
    if (auto* error = abreast_script_new(get(), &limits, context, &script)) return Error(error);
    return Script(script);
}

inline Result<Script> Program::start(const Limits& limits, void* context) const {
    abreast_script* handle;
    if (auto* error = abreast_script_new(get(), &limits, context, &handle)) return Error(error);
    Script script(handle);
    if (auto* error = abreast_script_run(handle)) return Error(error);
    return script;
}

// A script's function. It finds itself again after a reload.
template <class R, class... Parameters>
class Function<R(Parameters...)> {
public:
    explicit Function(abreast_function* function) : function_(function) {}

    static std::string declaration(const std::string& name) {
        return Type<R>::name() + " " + name + "(" + detail::joined({Parameter<Parameters>::name()...}) + ")";
    }

    // Spans, and structs that are passed by `T&`, are lent until it returns.
    Result<R> call(Script& script, const Parameters&... parameters) const {
        [[maybe_unused]] Scratch scratch;
        const std::array<abreast_value, sizeof...(Parameters)> values{
            Parameter<Parameters>::to(parameters, scratch)...};
        abreast_value result;
        if (auto* error = abreast_script_call(script.get(), get(), values.data(), values.size(), &result))
            return Error(error);
        return Type<R>::from(result);
    }

    abreast_function* get() const { return function_.get(); }

private:
    detail::Owned<abreast_function, abreast_function_free> function_;
};

namespace detail {

// Calls a C++ function for a script.
template <class F, bool takes_call, class R, class... Parameters>
struct Binding {
    using Returned = std::remove_cvref_t<R>;
    using Declared = Function<Returned(Parameters...)>;

    template <size_t... at>
    static void invoke(F& function, Call& call, [[maybe_unused]] const abreast_value* values,
                       std::index_sequence<at...>) {
        // The result may point into an argument, so it is given while those are alive.
        auto give = [&](auto&&... arguments) {
            if constexpr (std::is_void_v<R>) {
                function(std::forward<decltype(arguments)>(arguments)...);
            } else {
                Scratch scratch;
                abreast_return(call.get(),
                               Type<Returned>::to(function(std::forward<decltype(arguments)>(arguments)...), scratch));
            }
        };
        if constexpr (takes_call) {
            give(call, Parameter<Parameters>::from(values[at])...);
        } else {
            give(Parameter<Parameters>::from(values[at])...);
        }
    }

    // No exception may pass through the script, so each becomes an error that the script can catch.
    static void serve(abreast_call* handle, const abreast_value* values, size_t, void* data) noexcept {
        Call call(handle);
        auto run = [&] { invoke(*static_cast<F*>(data), call, values, std::index_sequence_for<Parameters...>{}); };
#ifdef __cpp_exceptions
        try {
            run();
        } catch (const std::exception& exception) {
            call.raise(exception.what());
        } catch (...) {
            call.raise("a host function threw an exception");
        }
#else
        run();
#endif
    }
};

template <class F, class Deduced = decltype(std::function(std::declval<F>()))>
struct BindingOf;

template <class F, class R, class... Parameters>
struct BindingOf<F, std::function<R(Parameters...)>> : Binding<F, false, R, Parameters...> {};

template <class F, class R, class... Parameters>
struct BindingOf<F, std::function<R(Call&, Parameters...)>> : Binding<F, true, R, Parameters...> {};

}  // namespace detail

// One field of a `T` that scripts see, as in `{"speed", &Unit::speed}`.
template <class T>
struct Field {
    template <class Member>
    Field(const std::string& name, Member T::*member)
        : declaration(Type<Member>::name() + " " + name), size(sizeof(Member)) {
        const T probe{};
        offset = static_cast<size_t>(reinterpret_cast<const char*>(&(probe.*member)) -
                                     reinterpret_cast<const char*>(&probe));
    }

    std::string declaration;
    size_t size;
    size_t offset;
};

class Engine {
public:
    Result<> set_threads(uint32_t threads) { return Result<>(abreast_engine_set_threads(get(), threads)); }
    Result<> count_steps() { return Result<>(abreast_engine_count_steps(get())); }
    abreast_engine* get() const { return engine_.get(); }

    // Binds a function or a lambda that parallel bodies may call, on several threads at once.
    template <class F>
    Result<> function(const std::string& name, F function) {
        return bind(name, ABREAST_PARALLEL, std::move(function));
    }

    // Binds one that runs only on the calling thread, in program order.
    template <class F>
    Result<> serial_function(const std::string& name, F function) {
        return bind(name, ABREAST_SERIAL, std::move(function));
    }

    template <class T>
    Result<> constant(const std::string& name, T value) {
        Scratch scratch;
        return Result<>(
            abreast_bind_constant(get(), (Type<T>::name() + " " + name).c_str(), Type<T>::to(value, scratch)));
    }

    // Gives scripts a class for a struct that has a `struct_name`. One that a script constructs starts as `T{}`.
    template <Struct T>
    Result<> describe(std::initializer_list<Field<T>> fields) {
        std::vector<abreast_field> described;
        for (const Field<T>& field : fields) described.push_back({field.declaration.c_str(), field.offset, field.size});
        const T defaults{};
        const abreast_description description{struct_name<T>,   sizeof(T),        alignof(T),
                                              described.data(), described.size(), &defaults};
        return Result<>(abreast_bind_struct(get(), &description));
    }

    Result<Program> compile(const std::string& name, std::string_view source) const {
        abreast_program* program;
        if (auto* error = abreast_compile(get(), name.c_str(), source.data(), source.size(), &program))
            return Error(error);
        return Program(program);
    }

    Result<Program> compile_file(const std::string& path) const {
        abreast_program* program;
        if (auto* error = abreast_compile_file(get(), path.c_str(), &program)) return Error(error);
        return Program(program);
    }

private:
    template <class F>
    Result<> bind(const std::string& name, abreast_threading threading, F function) {
        using Binding = detail::BindingOf<F>;
        const std::string declaration = Binding::Declared::declaration(name);
        auto release = [](void* data) { delete static_cast<F*>(data); };
        return Result<>(abreast_bind_function(get(), declaration.c_str(), threading, Binding::serve,
                                              new F(std::move(function)), release));
    }

    detail::Owned<abreast_engine, abreast_engine_free> engine_{abreast_engine_new()};
};

}  // namespace abreast

#endif  // ABREAST_HPP
