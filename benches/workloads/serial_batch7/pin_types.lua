-- Infers the types on the pins of a visual script by unification, and counts the wires that an editor would refuse.
local seed = 1
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function new(kind, parts) return { kind = kind, parts = parts or {} } end
local function node(inputs, output) return { inputs = inputs, output = output } end

local function resolve(t)
    while t.bound do t = t.bound end
    return t
end

local function occurs(unknown, within)
    local t = resolve(within)
    if t == unknown then return true end
    for _, part in ipairs(t.parts) do
        if occurs(unknown, part) then return true end
    end
    return false
end

local function unify(left, right, trail)
    local a, b = resolve(left), resolve(right)
    if a == b then return true end
    if b.kind == "unknown" then a, b = b, a end
    if a.kind == "unknown" then
        if occurs(a, b) then return false end
        a.bound = b
        trail[#trail + 1] = a
        return true
    end
    if a.kind ~= b.kind then return false end
    for i = 1, #a.parts do
        if not unify(a.parts[i], b.parts[i], trail) then return false end
    end
    return true
end

local function describe(pin)
    local t = resolve(pin)
    if t.kind == "unknown" then return "?" end
    if t.kind == "list" then return "[" .. describe(t.parts[1]) .. "]" end
    if t.kind == "table" then return "{" .. describe(t.parts[1]) .. ": " .. describe(t.parts[2]) .. "}" end
    return t.kind
end

local function random_node()
    local t, u = new("unknown"), new("unknown")
    local choice = roll(7)
    if choice == 0 then return node({ new("number"), new("number") }, new("number")) end
    if choice == 1 then return node({ t }, new("text")) end
    if choice == 2 then return node({ t, t }, new("list", { t })) end
    if choice == 3 then return node({ new("list", { t }), new("number") }, t) end
    if choice == 4 then return node({ new("list", { t }), new("list", { u }) }, new("table", { t, u })) end
    if choice == 5 then return node({ new("table", { t, u }), t }, u) end
    return node({ t, t }, t)
end

local checksum, refused = 0, 0
for _ = 1, 4000 do
    local nodes = { random_node() }
    while #nodes < 80 do
        local added = random_node()
        for _, input in ipairs(added.inputs) do
            for _ = 1, 4 do
                local trail = {}
                if unify(input, nodes[1 + roll(#nodes)].output, trail) then break end
                for _, t in ipairs(trail) do t.bound = nil end
                refused = refused + 1
            end
        end
        nodes[#nodes + 1] = added
    end
    for _, each in ipairs(nodes) do checksum = (checksum * 31 + #describe(each.output)) % 1000000007 end
end
print(checksum .. " " .. refused)
