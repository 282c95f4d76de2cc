--!strict
-- Steers toward the point in `data`. `steering.py` has the same update.

local SPEED, AGILITY = 120, 2

local seek = {}

function seek.update(self: Object, dt: number)
	local goal = self.data
	local dx, dy = goal.x - self.x, goal.y - self.y
	local pace = SPEED / (math.sqrt(dx * dx + dy * dy) + 1)
	self.vx += (dx * pace - self.vx) * AGILITY * dt
	self.vy += (dy * pace - self.vy) * AGILITY * dt
end

return seek
