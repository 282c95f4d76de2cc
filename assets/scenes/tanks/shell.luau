--!strict
-- Bursts on a wall, breaks a crate, or damages a tank.

local chat = require("chat")

local DAMAGE = 25
local SAND, CRATE = 0, 3

local shell = {}

local function burst(x: number, y: number, size: number)
	world.spawn({
		x = x,
		y = y,
		z = 2,
		shape = { ellipse = { size, size } },
		anchor = { 0.5, 0.5 },
		fill = { radial = { "#fff6c0", "#ff9a2e", "#d0301000" } },
		scale = 0.3,
		tween = { { to = { scale = 1 }, duration = 0.15, ease = "out" }, { to = { opacity = 0 }, duration = 0.25 } },
		ttl = 0.4,
	})
end

local function break_crates(self: Object, map: Object)
	for _, corner in { { -4, -4 }, { 4, -4 }, { -4, 4 }, { 4, 4 } } do
		local column, row = map:cell_at(self.x + corner[1], self.y + corner[2])
		if column and row and map:tile(column, row) == CRATE then
			map:set_tile(column, row, SAND)
		end
	end
end

local function damage(self: Object, victim: Object)
	local owner, was_alive = world.get(self.data.owner), victim.data.health > 0
	victim.data.health -= DAMAGE
	if was_alive and victim.data.health <= 0 then
		burst(victim.x, victim.y, 130)
		if owner then
			owner.data.score += 1
			chat.post({ chat.name_of(owner), " 💥 ", chat.name_of(victim) })
		end
	end
end

function shell.on_collision(self: Object, other: Object)
	if other.id == self.data.owner or self.terminate then
		return
	end
	self.terminate = true
	burst(self.x, self.y, 40)
	if other.id == "map" then
		break_crates(self, other)
	else
		damage(self, other)
	end
end

return shell
