-- Upgrades old saved games, held as untyped trees, through a chain of migration steps, and digests the results.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local goods = { "sword", "potion", "arrow", "rope", "gem", "bread", "key", "torch" }

local function old_save()
    local bag = {}
    for i = 1, 3 + roll(10) do bag[i] = goods[1 + roll(#goods)] end
    return { name = "hero" .. roll(1000), hp = roll(100), x = roll(500), y = roll(500), coins = roll(90000), bag = bag }
end

local function rename(from, to)
    return function(save)
        save[to] = save[from]
        save[from] = nil
    end
end

local function nest(group, keys)
    return function(save)
        local inner = {}
        for _, key in ipairs(keys) do
            inner[key] = save[key]
            save[key] = nil
        end
        save[group] = inner
    end
end

local function convert(key, change)
    return function(save) save[key] = change(save[key]) end
end

local function stack_up(bag)
    local counts = {}
    for _, item in ipairs(bag) do counts[item] = (counts[item] or 0) + 1 end
    return counts
end

local function digest(value)
    if type(value) == "number" then return value end
    if type(value) == "string" then return #value end
    local sum = 0
    if value[1] then
        for _, item in ipairs(value) do sum = (sum * 3 + digest(item)) % 1000003 end
    else
        for key, item in pairs(value) do sum = sum + #key * digest(item) end
    end
    return sum
end

local steps = {
    rename("hp", "health"),
    nest("position", { "x", "y" }),
    convert("coins", function(coins)
        return { math.floor(coins / 10000), math.floor(coins / 100) % 100, coins % 100 }
    end),
    convert("bag", stack_up),
    convert("health", function(health) return { now = health, most = 100 } end),
    rename("bag", "inventory"),
    nest("player", { "name", "health", "position" }),
}

local checksum = 0
for _ = 1, 250000 do
    local save = old_save()
    for version, step in ipairs(steps) do
        step(save)
        save.version = version
    end
    checksum = (checksum * 31 + digest(save)) % 1000000007
end
print(checksum)
