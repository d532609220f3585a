-- Works out the stats of heroes from stacked modifiers that come and go, and keeps each result until it is stale.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local floor = math.floor

local function modifier_class(order)
    local class = { order = order }
    class.__index = class
    return class
end

local Flat, Derived, Percent = modifier_class(0), modifier_class(1), modifier_class(2)
function Flat:apply(value) return value + self.amount end
function Derived:apply(value, hero) return value + floor(hero:get(self.source) / 4) end
function Percent:apply(value) return floor(value * self.percent / 100) end

local Hero = {}
Hero.__index = Hero

function Hero:add(modifier)
    local at = 1
    while at <= #self.modifiers and self.modifiers[at].order <= modifier.order do at = at + 1 end
    table.insert(self.modifiers, at, modifier)
    self.known = {}
end

function Hero:expire(turn)
    for i = #self.modifiers, 1, -1 do
        if self.modifiers[i].expires <= turn then
            table.remove(self.modifiers, i)
            self.known = {}
        end
    end
end

function Hero:get(stat)
    if self.known[stat] then return self.known[stat] end
    local value = self.base[stat]
    for _, modifier in ipairs(self.modifiers) do
        if modifier.stat == stat then value = modifier:apply(value, self) end
    end
    self.known[stat] = value
    return value
end

local STATS = { "strength", "agility", "wisdom", "attack", "armour", "speed" }

local function random_modifier(expires)
    local kind = roll(3)
    if kind == 0 then
        return setmetatable({ stat = STATS[roll(6) + 1], expires = expires, amount = 1 + roll(20) }, Flat)
    elseif kind == 1 then
        return setmetatable({ stat = STATS[roll(3) + 4], expires = expires, source = STATS[roll(3) + 1] }, Derived)
    end
    return setmetatable({ stat = STATS[roll(6) + 1], expires = expires, percent = 70 + roll(80) }, Percent)
end

local heroes = {}
for i = 1, 200 do
    heroes[i] = setmetatable({ base = {}, known = {}, modifiers = {} }, Hero)
    for _, stat in ipairs(STATS) do heroes[i].base[stat] = 20 + roll(60) end
end

local damage, dodges = 0, 0
for turn = 0, 2999 do
    if turn % 2 == 0 then
        local aura = random_modifier(turn + 5 + roll(40))
        local party = roll(10) * 20
        for i = party + 1, party + 20 do heroes[i]:add(aura) end
    end
    for _, hero in ipairs(heroes) do
        hero:expire(turn)
        if roll(5) == 0 then hero:add(random_modifier(turn + 5 + roll(60))) end
        local target = heroes[roll(200) + 1]
        if target:get("speed") > hero:get("speed") + roll(40) then
            dodges = dodges + 1
        else
            damage = damage + math.max(1, hero:get("attack") - floor(target:get("armour") / 2))
        end
    end
end
print(damage .. " " .. dodges)
