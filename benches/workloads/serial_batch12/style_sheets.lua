-- Styles the nodes of game menus from a sheet of rules, by descendant selectors, specificity and inheritance.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local TAGS = { "panel", "row", "button", "label", "icon", "slider" }
local MARKS = { "dark", "wide", "active", "locked", "rare", "small", "alert", "hint" }
local PROPERTIES = { "colour", "font", "margin", "padding", "border", "opacity" }

local function fits(step, node) return node.tag == step.tag and (not step.mark or node.marks[step.mark]) end

local function parse(line, order)
    local selector, property, value = line:match("^(.-) => (%a+):(%d+)$")
    local rule = { steps = {}, weight = 0, property = property, value = tonumber(value), order = order }
    for tag, mark in selector:gmatch("(%a+)%.?(%a*)") do
        rule.steps[#rule.steps + 1] = { tag = tag, mark = mark ~= "" and mark }
        rule.weight = rule.weight + (mark ~= "" and 11 or 1)
    end
    return rule
end

local function applies(rule, node)
    local steps = rule.steps
    if not fits(steps[#steps], node) then return false end
    local left, above = #steps - 1, node.parent
    while above and left > 0 do
        if fits(steps[left], above) then left = left - 1 end
        above = above.parent
    end
    return left == 0
end

local function build(depth, parent)
    local node = { tag = TAGS[roll(6) + 1], marks = {}, parent = parent, children = {} }
    for _ = 1, roll(3) do node.marks[MARKS[roll(8) + 1]] = true end
    for i = 1, depth < 5 and 1 + roll(4) or 0 do node.children[i] = build(depth + 1, node) end
    return node
end

local function restyle(rules, node, outer)
    local style = { colour = outer.colour, font = outer.font }
    for _, rule in ipairs(rules) do
        if applies(rule, node) then style[rule.property] = rule.value end
    end
    local total = 0
    for _, value in pairs(style) do total = total + value end
    for _, child in ipairs(node.children) do total = total + restyle(rules, child, style) end
    return total
end

local total = 0
for _ = 1, 300 do
    local rules = {}
    for i = 1, 120 do
        local line = ""
        for _ = 0, roll(3) do
            line = line .. TAGS[roll(6) + 1] .. (roll(2) == 0 and "." .. MARKS[roll(8) + 1] .. " " or " ")
        end
        rules[i] = parse(line .. "=> " .. PROPERTIES[roll(6) + 1] .. ":" .. roll(100), i)
    end
    table.sort(rules, function(a, b) return a.weight < b.weight or a.weight == b.weight and a.order < b.order end)
    total = total + restyle(rules, build(0), { colour = 0, font = 12 })
end
print(total)
