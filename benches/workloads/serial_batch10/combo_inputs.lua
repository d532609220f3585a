-- Spots the special moves of a fighting game in each player's key presses, with one coroutine watching for each move.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local yield = coroutine.yield

local KEYS = { "down", "forward", "back", "up", "punch", "kick" }
local MOVES = {
    { name = "super", keys = { "down", "forward", "down", "forward", "punch" }, window = 4, damage = 300, cost = 50 },
    { name = "uppercut", keys = { "forward", "down", "forward", "punch" }, window = 4, damage = 120, cost = 0 },
    { name = "fireball", keys = { "down", "forward", "punch" }, window = 5, damage = 70, cost = 0 },
    { name = "whirlwind", keys = { "down", "back", "kick" }, window = 5, damage = 90, cost = 0 },
    { name = "dive", keys = { "up", "down", "kick" }, window = 3, damage = 60, cost = 10 },
    { name = "dash", keys = { "forward", "forward" }, window = 2, damage = 0, cost = 0 },
}

-- Yields in each frame whether the move has just been completed.
local function watch(fighter, move)
    while true do
        while fighter.key ~= move.keys[1] do yield(false) end
        local step, waited = 2, 0
        while step <= #move.keys and waited < move.window do
            yield(false)
            if fighter.key == move.keys[step] then
                step, waited = step + 1, 0
            else
                waited = waited + 1
            end
        end
        yield(step > #move.keys)
    end
end

local function press(fighter)
    if roll(2) == 0 then return nil end
    if #fighter.planned == 0 then
        for i, key in ipairs(MOVES[roll(#MOVES) + 1].keys) do fighter.planned[i] = key end
    end
    return roll(6) == 0 and KEYS[roll(#KEYS) + 1] or table.remove(fighter.planned, 1)
end

local performed, dealt = {}, 0
for _ = 1, 400 do
    local fighter = { planned = {}, meter = 0, dealt = 0, busy = 0 }
    local watchers = {}
    for i, move in ipairs(MOVES) do watchers[i] = coroutine.wrap(function() watch(fighter, move) end) end
    for _ = 1, 3600 do
        fighter.key = press(fighter)
        if fighter.busy > 0 then fighter.busy = fighter.busy - 1 end
        for i, move in ipairs(MOVES) do
            if watchers[i]() and fighter.busy == 0 and fighter.meter >= move.cost then
                fighter.meter = fighter.meter + 4 - move.cost
                fighter.dealt = fighter.dealt + move.damage
                fighter.busy = 3 + math.floor(move.damage / 20)
                performed[move.name] = (performed[move.name] or 0) + 1
            end
        end
    end
    dealt = dealt + fighter.dealt
end
local counts = {}
for i, move in ipairs(MOVES) do counts[i] = performed[move.name] end
print(table.concat(counts, " ") .. " " .. dealt)
