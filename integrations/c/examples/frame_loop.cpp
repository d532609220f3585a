// A game's frame loop. The host owns the units and lends them to a script each frame. On the way it rolls back, takes
// an edit to the script, survives a script that never ends, and goes on from a save.

#include <abreast.hpp>
#include <cstdio>

struct Unit {
    float x = 0;
    float speed = 3;
    int32_t health = 100;
    uint32_t sprite = 0;  // Scripts do not see this.

    bool operator==(const Unit&) const = default;
};

template <>
inline constexpr const char* abreast::struct_name<Unit> = "Unit";

// What the host's functions work on. Each script has its own.
struct World {
    std::vector<Unit> units = std::vector<Unit>(200);
    int alarms = 0;
};

const std::string game = R"(
    random rng;
    int damage = 0;

    coroutine void waves() {
        for (int wave = 1; ; wave++) {
            for (int frame = 0; frame < 30; frame++) { yield; }
            sound_alarm();
        }
    }
    auto siege = waves();

    int hit(const Unit& unit) { return unit.x > 2.0 ? 1 : 0; }

    void tick(array<Unit>& units, float32 dt) {
        siege.next();
        parallel_for (auto& unit : units) { unit.x += unit.speed * dt; }
        parallel_for (auto& unit : units) {
            if (is_swamp(unit.x) && rng.next_int(0, 9) == 0) { unit.health -= hit(unit); }
        }
        damage = parallel_reduce(units, 0, (sum, unit) => sum + 100 - unit.health, (a, b) => a + b);
    }

    void hang() { while (true) { } }
)";

void require(bool is_true, const char* what) {
    std::printf("%s: %s\n", what, is_true ? "yes" : "NO");
    if (!is_true) std::exit(1);
}

void play() {
    abreast::Engine engine;
    engine.set_threads(2).value();
    engine.count_steps().value();
    engine.describe<Unit>({{"x", &Unit::x}, {"speed", &Unit::speed}, {"health", &Unit::health}}).value();
    engine.function("is_swamp", [](float x) { return static_cast<int>(x) % 2 == 0; }).value();
    engine.serial_function("sound_alarm", [](abreast::Call& call) { call.context<World>()->alarms++; }).value();

    World world;
    abreast::Limits limits{};
    limits.memory_cap = 64 << 20;
    limits.steps = 100'000;
    abreast::Script script = engine.compile("game.ab", game).value().start(limits, &world).value();
    const auto tick = script.function<void(std::span<Unit>, float)>("tick").value();

    auto run = [&](abreast::Script& script, World& world, int frames) {
        for (int frame = 0; frame < frames; frame++) tick.call(script, world.units, 1.0f / 60).value();
    };
    run(script, world, 70);
    require(world.alarms == 2 && script.global<int64_t>("damage").value() > 0, "two waves have come");

    // A snapshot holds the script's state, and the host copies its own.
    const abreast::Snapshot snapshot = script.snapshot().value();
    const World before = world;
    run(script, world, 10);
    const auto first = std::pair(script.hash().value(), world.units);
    script.restore(snapshot).value();
    world = before;
    run(script, world, 10);
    require(first == std::pair(script.hash().value(), world.units), "a rollback plays the same frames");

    // An edit takes effect at once, and the coroutine goes on from where it was waiting.
    std::string edited = game;
    edited.replace(edited.find("? 1 :"), 5, "? 2 :");
    const abreast::Program program = engine.compile("game.ab", edited).value();
    const abreast::Report losses = script.reload(program).value();
    for (const abreast_note& loss : losses) std::printf("%s\n", loss.message);
    run(script, world, 20);
    require(losses.size() == 0 && world.alarms == 3, "a reload keeps the game going");

    const auto hung = script.function<void()>("hang").value().call(script);
    require(!hung.ok() && hung.error().kind() == ABREAST_ERROR_STEPS, "an endless loop runs out of steps");

    const std::vector<uint8_t> save = script.save().value();
    World later_world = world;
    abreast::Script later = program.instantiate(limits, &later_world).value();
    later.load(save).value();
    run(script, world, 10);
    run(later, later_world, 10);
    require(later.hash().value() == script.hash().value() && later_world.units == world.units, "a save plays on");
}

int main() {
    try {
        play();
    } catch (const abreast::Error& error) {
        std::fprintf(stderr, "%s\n", error.what());
        return 1;
    }
}
