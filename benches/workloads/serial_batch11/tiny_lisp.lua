-- Reads and evaluates the formulas that a mod writes in a small Lisp, with untyped lists, closures and nested scopes.
local seed = 2024
local function roll(n)
    seed = seed * 48271 % 2147483647
    return seed % n
end

local function read(tokens, at)
    local token = tokens[at]
    if token ~= "(" then return tonumber(token) or token, at + 1 end
    local list = {}
    at = at + 1
    while tokens[at] ~= ")" do list[#list + 1], at = read(tokens, at) end
    return list, at + 1
end

local function eval(form, scope)
    if type(form) == "number" then return form end
    if type(form) == "string" then
        while scope do
            local value = scope.names[form]
            if value ~= nil then return value end
            scope = scope.outer
        end
        error("unknown name " .. form)
    end
    local head = form[1]
    if head == "if" then return eval(form[eval(form[2], scope) and 3 or 4], scope) end
    if head == "define" then
        scope.names[form[2]] = eval(form[3], scope)
        return nil
    end
    if head == "fn" then
        return function(args)
            local inner = { names = {}, outer = scope }
            for i = 1, #args do inner.names[form[2][i]] = args[i] end
            return eval(form[3], inner)
        end
    end
    local callee, args = eval(head, scope), {}
    for i = 2, #form do args[i - 1] = eval(form[i], scope) end
    return callee(args)
end

local globals = { names = {} }
globals.names["+"] = function(args) return args[1] + args[2] end
globals.names["-"] = function(args) return args[1] - args[2] end
globals.names["*"] = function(args) return args[1] * args[2] end
globals.names["/"] = function(args) return math.floor(args[1] / args[2]) end
globals.names["<"] = function(args) return args[1] < args[2] end

local function run(source)
    local tokens = {}
    for token in source:gsub("[()]", " %0 "):gmatch("%S+") do tokens[#tokens + 1] = token end
    local at, form, result = 1, nil, nil
    while at <= #tokens do
        form, at = read(tokens, at)
        result = eval(form, globals)
    end
    return result
end

run([[
    (define max (fn (a b) (if (< a b) b a)))
    (define total (fn (f n) (if (< n 1) 0 (+ (f n) (total f (- n 1))))))
    (define scaled (fn (percent) (fn (x) (/ (* x percent) 100))))
    (define armour (fn (block) (fn (x) (max 1 (- x block)))))
    (define then (fn (f g) (fn (x) (g (f x)))))
]])
local damage = 0
for _ = 1, 8000 do
    local source = string.format("(total (then (scaled %d) (armour %d)) %d)", 100 + roll(400), roll(30), 5 + roll(20))
    damage = damage + run(source)
end
print(damage)
