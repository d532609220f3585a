// Each type that the C++ wrapper converts, in both directions. `check` builds this with and without exceptions.

#undef NDEBUG
#include <abreast.hpp>
#include <cassert>
#include <memory>
#include <stdexcept>

enum class Team : uint8_t { Alliance, Horde };

struct Vec3 {
    float x, y, z;
    bool operator==(const Vec3&) const = default;
};

struct alignas(32) Ship {
    Vec3 position{1, 2, 3};
    Team team = Team::Horde;
    void* owner = nullptr;
    bool operator==(const Ship&) const = default;
};

template <>
inline constexpr const char* abreast::struct_name<Vec3> = "math::vec3";
template <>
inline constexpr const char* abreast::struct_name<Ship> = "Ship";

abreast::Engine new_engine() {
    abreast::Engine engine;
    engine.describe<Vec3>({{"x", &Vec3::x}, {"y", &Vec3::y}, {"z", &Vec3::z}}).value();
    engine.describe<Ship>({{"position", &Ship::position}, {"team", &Ship::team}}).value();
    engine.constant("Team::Horde", Team::Horde).value();
    return engine;
}

// The value goes into a script's function, out to a host function, back into a global, and out again.
template <class T>
void round_trip(const std::string& type, const T& value) {
    abreast::Engine engine = new_engine();
    engine.function("echo", [](const T& value) { return value; }).value();
    const std::string text = type + " kept; " + type + " relay(" + type + " x) { kept = echo(x); return kept; }";
    abreast::Script script = engine.compile("a.ab", text).value().start().value();
    assert(script.function<T(const T&)>("relay").value().call(script, value).value() == value);
    assert(script.global<T>("kept").value() == value);
    script.set_global("kept", T{}).value();
    assert(script.global<T>("kept").value() == T{});
}

void values_cross() {
    round_trip("bool", true);
    round_trip("int", int16_t{-7});
    round_trip("int", Team::Horde);
    round_trip("uint64", UINT64_MAX);
    round_trip("float32", 0.1f);
    round_trip("string", std::string("a\0b", 3));
    round_trip("Ship", Ship{{4, 5, 6}, Team::Alliance, stdout});
    round_trip("array<Ship>", std::vector<Ship>(3));
    round_trip("array<array<string>>", std::vector<std::vector<std::string>>{{"a", "b"}, {}, {"c"}});
    round_trip("optional<math::vec3>", std::optional(Vec3{1, 2, 3}));
    round_trip("tuple<int, string>", std::tuple<int, std::string>(1, "b"));
    round_trip("map<string, array<float>>", std::map<std::string, std::vector<double>>{{"a", {0.5}}, {"b", {}}});
}

double twice(double x) { return 2 * x; }

void references_are_written() {
    abreast::Engine engine = new_engine();
    engine.function("twice", twice).value();
    engine.function("first", [](const std::string& text) { return std::string_view(text).substr(0, 1); }).value();
    engine.function("lift", [](Ship& ship) { ship.position.y += 10; }).value();
    engine.function("fill", [](std::span<int32_t> items, int with) { items.back() = with; }).value();
    engine.serial_function("count", [n = std::make_unique<int>()]() mutable { return ++*n; }).value();
    const char* text = R"(
        string go(Ship& ship, array<int32>& items, const array<float>& weights) {
            Ship own;
            lift(own);
            ship.position = own.position * cast<float32>(twice(weights[0]));
            ship.team = Team::Horde;
            fill(items, count() + count());
            return first("a string that is too long to lie inside its object");
        })";
    abreast::Script script = engine.compile("a.ab", text).value().start().value();
    const auto go = script.function<const char*(Ship&, std::span<int32_t>, std::span<const double>)>("go").value();
    Ship ship{{}, Team::Alliance, &script};
    std::vector<int32_t> items(2);
    assert(go.call(script, ship, items, std::vector{1.0}).value() == std::string("a"));
    assert((ship == Ship{{2, 24, 6}, Team::Horde, &script} && items == std::vector{0, 3}));
}

void errors_cross() {
    abreast::Engine engine;
    engine.function("refuse", [](abreast::Call& call) { return call.raise("no"), 1; }).value();
#ifdef __cpp_exceptions
    engine.function("fail", []() -> int { throw std::runtime_error("no"); }).value();
#else
    engine.function("fail", [](abreast::Call& call) { return call.raise("no"), 1; }).value();
#endif
    const char* text = "string caught; try { fail(); } catch (e) { caught = e.message; }\nint f() { return refuse(); }";
    abreast::Script script = engine.compile("a.ab", text).value().start().value();
    assert(script.global<std::string>("caught").value() == "no");
    const abreast::Error error = script.function<int()>("f").value().call(script).error();
    assert(error.kind() == ABREAST_ERROR_UNCAUGHT && error.message() == std::string("no") &&
           error.notes()[0].line == 2);
    assert(script.function<std::string()>("f").error().kind() == ABREAST_ERROR_USAGE);
    assert(engine.compile("b.ab", "int x = y;").error().kind() == ABREAST_ERROR_COMPILE);
}

void an_entity_can_despawn_itself() {
    struct Entity {
        abreast::Script script;
        abreast::Function<std::string()> tick;
    };
    static std::unique_ptr<Entity> entity;
    abreast::Engine engine;
    engine.function("despawn", [] { entity.reset(); }).value();
    const char* text = "string tick() { despawn(); return `goodbye `.repeat(9); }";
    abreast::Script script = engine.compile("a.ab", text).value().start().value();
    auto tick = script.function<std::string()>("tick").value();
    entity.reset(new Entity{std::move(script), std::move(tick)});
    const std::string said = entity->tick.call(entity->script).value();
    assert(!entity && said.size() == 72 && said.starts_with("goodbye goodbye "));
}

int main() {
    values_cross();
    references_are_written();
    errors_cross();
    an_entity_can_despawn_itself();
}
