-- Loops that never end. Each counts its rounds in `x`, so the work that an operation costs shows in the hash, and the
-- line at which it was stopped shows in the events.

local OPERATIONS = {
	function(self) self.vx, self.vy = self.vx + 1e-3, 0 end,
	function(self) self.z += 1 end,
	function(self) self.data.count += 1 end,
	function(self) self.data = { count = 1, list = { self.x } } end,
	function(self) self.tags = { "busy" } end,
	function(self) return self.state.rect, self.edge, self.id end,
	function(self) self.text = tostring(self.x) end,
	function(self) self.shape = { rect = { 20 + self.x % 2, 20 } } end,
	function(self) self.parent = if self.x % 2 == 0 then "wall" else nil end,
	function() return world.get("wall").x, world.get("nobody") end,
	function() world.get("adopted").screen = nil end,
	function() return world.find({ tag = "shot" }) end,
	function() return world.find({ rect = { 0, 0, 100, 100 } }) end,
	function() world.spawn({ sprite = "ball", angle = 10 }).vx = 1 end,
	function() world.draw("canvas", { shape = { rect = { 3, 3 } }, fill = "#0001" }) end,
	function() world.screen("hud").z = 3 - world.screen("hud").z end,
	function() return world.key_down("KeyA") end,
	function() return world.random(), math.random(9) end,
	function(self) world.emit("busy", { self.x, string.rep("x", 200) }) end,
	function(self) return string.rep("ab", 40):gsub("a", "%0%0"):find("b+$"), `{self.x}` .. ("%5.2f"):format(self.x) end,
	function() return #string.rep("x", 5000):upper():split("X") end,
	function()
		local list = table.create(30, 1)
		table.insert(list, 1, 2)
		table.sort(list)
		return table.concat(table.clone(list), ",")
	end,
	function()
		local sum = 0
		for key, value in { a = 1, b = 2, 3 } do
			sum += if type(key) == "string" then value ^ 2 else value // 2
		end
		for index = 1, 3 do
			if index == 2 then continue elseif sum > 99 then break end
			repeat sum -= 1 until sum % 2 == 0
		end
		return select("#", sum :: number, function(...) return ... end)
	end,
	function()
		pcall(function()
			while true do end
		end)
	end,
}

-- Each handler may use a quarter of the work that is left in its tick. So many plain loops run first, which keeps
-- the loops that call the world short.
local PLAIN_LOOPS = 14
local OPERATIONS_A_TICK = 8
local LAUNCH_TICKS = { [33] = 0, [70] = 1, [125] = 2 }

local runaway = {}

local function launch(round)
	for _ = 1, PLAIN_LOOPS do
		world.spawn({ script = "runaway", ttl = 0.5, data = { count = 0 } })
	end
	for index = 1, OPERATIONS_A_TICK do
		local operation = round * OPERATIONS_A_TICK + index
		world.spawn({ script = "runaway", visible = false, data = { count = 0, operation = operation } })
	end
end

function runaway.update(self)
	if self.data.launches then
		if LAUNCH_TICKS[world.tick] then
			launch(LAUNCH_TICKS[world.tick])
		end
		return
	end
	local operation = OPERATIONS[self.data.operation or 0]
	if operation then
		while true do
			self.x += 1
			operation(self)
		end
	end
	local rounds = 0
	while true do
		rounds += 1
		if rounds % 1000 == 0 then
			self.x = rounds
		end
	end
end

return runaway
