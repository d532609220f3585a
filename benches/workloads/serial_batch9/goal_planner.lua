-- Plans the cheapest chain of actions that takes a survivor to a goal, by an A* search over rules held as closures.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local floor, max = math.floor, math.max

local function actions_for(skill, price)
    local function action(name, cost, is_allowed, perform)
        return { name = name, cost = cost, is_allowed = is_allowed, perform = perform }
    end
    return {
        action("chop", 2, function(s) return s.food > 0 and s.wood < 6 end,
            function(s) s.wood, s.food = s.wood + 1 + s.tools, s.food - 1 end),
        action("mine", 4, function(s) return s.food > 0 and s.tools > 0 and s.ore < 4 end,
            function(s) s.ore, s.food = s.ore + skill, s.food - 1 end),
        action("forage", 3, function(s) return s.food < 4 end, function(s) s.food = s.food + skill end),
        action("craft", 5, function(s) return s.wood >= 3 and s.tools < 2 end,
            function(s) s.wood, s.tools = s.wood - 3, s.tools + 1 end),
        action("sell wood", 1, function(s) return s.wood >= 2 and s.gold < 12 end,
            function(s) s.wood, s.gold = s.wood - 2, s.gold + 1 end),
        action("sell ore", 1, function(s) return s.ore > 0 and s.gold < 12 end,
            function(s) s.ore, s.gold = s.ore - 1, s.gold + price end),
        action("buy food", 1, function(s) return s.gold > 0 and s.food < 4 end,
            function(s) s.gold, s.food = s.gold - 1, s.food + 2 end),
    }
end

local function key_of(s) return (((s.wood * 16 + s.ore) * 16 + s.food) * 16 + s.gold) * 16 + s.tools end
local function precedes(a, b) return a.rank < b.rank or (a.rank == b.rank and a.id < b.id) end

local function push(heap, step)
    local at = #heap + 1
    while at > 1 and precedes(step, heap[floor(at / 2)]) do
        heap[at] = heap[floor(at / 2)]
        at = floor(at / 2)
    end
    heap[at] = step
end

local function pop(heap)
    local top, last = heap[1], table.remove(heap)
    local at, size = 1, #heap
    while at * 2 <= size do
        local child = at * 2
        if child < size and precedes(heap[child + 1], heap[child]) then child = child + 1 end
        if not precedes(heap[child], last) then break end
        heap[at] = heap[child]
        at = child
    end
    if size > 0 then heap[at] = last end
    return top
end

-- Gives the names of the plan's actions. `lack` is a lower bound on the cost that remains, and 0 at the goal.
local function plan(start, actions, lack)
    local open, count = { { state = start, cost = 0, rank = lack(start), id = 0 } }, 0
    local cheapest = { [key_of(start)] = 0 }
    while #open > 0 do
        local step = pop(open)
        local s = step.state
        if step.cost <= cheapest[key_of(s)] then
            if lack(s) == 0 then
                local names = {}
                while step.parent do
                    table.insert(names, 1, step.name)
                    step = step.parent
                end
                return names
            end
            for _, action in ipairs(actions) do
                if action.is_allowed(s) then
                    local after = { wood = s.wood, ore = s.ore, food = s.food, gold = s.gold, tools = s.tools }
                    action.perform(after)
                    local cost, key = step.cost + action.cost, key_of(after)
                    if cost < (cheapest[key] or math.huge) then
                        cheapest[key], count = cost, count + 1
                        local rank = cost + lack(after)
                        push(open, {
                            state = after, cost = cost, rank = rank, id = count, parent = step, name = action.name,
                        })
                    end
                end
            end
        end
    end
    return {}
end

local total, checksum = 0, 0
for _ = 1, 1000 do
    local actions = actions_for(1 + roll(2), 2 + roll(3))
    local start = { wood = roll(3), ore = 0, food = roll(4), gold = roll(3), tools = 0 }
    local gold, tools = 4 + roll(8), roll(3)
    local names = plan(start, actions, function(s)
        return floor((max(0, gold - s.gold) + 3) / 4) + 5 * max(0, tools - s.tools)
    end)
    total = total + #names
    local text = table.concat(names, ",")
    for i = 1, #text do checksum = (checksum * 31 + text:byte(i)) % 1000000007 end
end
print(total .. " " .. checksum)
