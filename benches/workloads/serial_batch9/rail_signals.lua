-- Runs trains over a one-way railway, where each waits at a signal until the block ahead is free.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local RUNNING, HELD, BOARDING = 1, 2, 3
local yield, floor, min = coroutine.yield, math.floor, math.min

local blocks = {}
for i = 1, 3000 do
    local block = { length = 200 + roll(900), is_station = roll(5) == 0, is_taken = false, waiting = 0 }
    block.exits = { i % 3000 + 1 }
    if roll(3) == 0 then block.exits[2] = (i + 1 + roll(20)) % 3000 + 1 end
    blocks[i] = block
end

local function free_exit(block)
    for _, exit in ipairs(block.exits) do
        if not blocks[exit].is_taken then return blocks[exit] end
    end
end

local function drive(train, block)
    while true do
        for _ = 0, block.length - 1, train.speed do yield(RUNNING) end
        if block.is_station then
            local leaving = roll(train.aboard + 1)
            local joining = min(block.waiting, train.seats - train.aboard + leaving)
            train.aboard = train.aboard + joining - leaving
            train.delivered = train.delivered + leaving
            block.waiting = block.waiting - joining
            for _ = 0, floor((leaving + joining) / 16) do yield(BOARDING) end
        end
        local ahead = free_exit(block)
        while not ahead do
            yield(HELD)
            ahead = free_exit(block)
        end
        block.is_taken, ahead.is_taken = false, true
        block = ahead
    end
end

local trains, drivers = {}, {}
for at = 1, 3000, 6 do
    local train = { speed = 60 + roll(120), seats = 100 + roll(200), aboard = 0, delivered = 0 }
    blocks[at].is_taken = true
    trains[#trains + 1] = train
    drivers[#drivers + 1] = coroutine.wrap(function() drive(train, blocks[at]) end)
end

local spent = { 0, 0, 0 }
for _ = 1, 15000 do
    for _ = 1, 40 do
        local block = blocks[roll(3000) + 1]
        if block.is_station then block.waiting = block.waiting + 20 end
    end
    for _, driver in ipairs(drivers) do
        local activity = driver()
        spent[activity] = spent[activity] + 1
    end
end
local delivered = 0
for _, train in ipairs(trains) do delivered = delivered + train.delivered end
print(table.concat(spent, " ") .. " " .. delivered)
