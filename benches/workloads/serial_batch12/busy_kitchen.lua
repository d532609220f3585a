-- Runs the cooks of a restaurant game as coroutines, who take tickets, queue for stations and earn tips by speed.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function step(station, ticks) return { station = station, ticks = ticks } end

local DISHES = { "soup", "burger", "salad", "pie" }
local RECIPES = {
    soup = { step("board", 4), step("stove", 9), step("pass", 1) },
    burger = { step("board", 2), step("grill", 7), step("board", 2), step("pass", 1) },
    salad = { step("sink", 3), step("board", 5), step("pass", 1) },
    pie = { step("board", 5), step("stove", 3), step("oven", 12), step("pass", 2) },
}
local yield = coroutine.yield
local now = 0

local function use(kitchen, job)
    local free = kitchen.free
    while free[job.station] == 0 do
        kitchen.waited = kitchen.waited + 1
        yield()
    end
    free[job.station] = free[job.station] - 1
    for _ = 1, job.ticks + roll(3) do yield() end
    free[job.station] = free[job.station] + 1
end

local function cook(kitchen)
    while true do
        while #kitchen.tickets == 0 do yield() end
        local ticket = table.remove(kitchen.tickets, 1)
        for _, job in ipairs(RECIPES[ticket.dish]) do use(kitchen, job) end
        kitchen.tips = kitchen.tips + math.max(60 - (now - ticket.placed), 0)
    end
end

local kitchens, cooks = {}, {}
for i = 0, 39 do
    local free = { board = 2, stove = 1 + i % 2, grill = 1, sink = 1, oven = 1, pass = 1 }
    local kitchen = { free = free, tickets = {}, tips = 0, waited = 0 }
    kitchens[#kitchens + 1] = kitchen
    for _ = 1, 4 + i % 3 do cooks[#cooks + 1] = coroutine.wrap(function() cook(kitchen) end) end
end

local turned_away = 0
while now < 30000 do
    for _, kitchen in ipairs(kitchens) do
        if roll(5) == 0 then
            if #kitchen.tickets < 8 then
                table.insert(kitchen.tickets, { dish = DISHES[roll(4) + 1], placed = now })
            else
                turned_away = turned_away + 1
            end
        end
    end
    for _, worker in ipairs(cooks) do worker() end
    now = now + 1
end
local tips, waited = 0, 0
for _, kitchen in ipairs(kitchens) do tips, waited = tips + kitchen.tips, waited + kitchen.waited end
print(tips .. " " .. waited .. " " .. turned_away)
