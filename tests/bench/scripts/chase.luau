--!strict
-- Steers toward the object that `data` names. `steering.py` has the same update.

local SPEED, AGILITY = 120, 2

local chase = {}

function chase.update(self: Object, dt: number)
	local goal = world.get(self.data.prey)
	if not goal then
		return
	end
	local dx, dy = goal.x - self.x, goal.y - self.y
	local pace = SPEED / (math.sqrt(dx * dx + dy * dy) + 1)
	self.vx += (dx * pace - self.vx) * AGILITY * dt
	self.vy += (dy * pace - self.vy) * AGILITY * dt
end

return chase
