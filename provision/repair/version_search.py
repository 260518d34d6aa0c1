"""Searches for the smallest change of versions under which some failing code runs."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import partial
from itertools import chain, zip_longest

from provision.backends.package_index import Release
from provision.check.probe import ProbeFailure
from provision.core import RepairActions, pip_name
from provision.environment.packages import allows
from provision.repair.fitting import Fitter, Moves
from provision.repair.suspects import suspects_of, without_paths
from provision.repair.tryouts import Tryouts, as_specs
from provision.solve.earlier_releases import ladder, limits_to_try, not_ancient, rungs_to_try

# Mending one clash can uncover the next.
_MOST_CLASHES = 4
# For coming nearer to the installed versions, once something works.
_REFINING_SECONDS = 40
# A package follows a change in another within about this time.
_CATCHING_UP = timedelta(60)

Cures = Callable[[Moves | None], bool]


@dataclass(frozen=True)
class Direction:
    """One package, moved one way."""

    name: str
    rungs: list[Release]
    positions: list[int]


@dataclass(frozen=True)
class ReleaseSearch:
    fitter: Fitter
    tryouts: Tryouts
    # In a project: the locked versions, and the packages that the recipe pins.
    locked: Mapping[str, str]
    pinned: frozenset[str]

    def solutions(self, actions: RepairActions, earlier: Moves) -> Iterator[Moves]:
        """The best first. Each includes `earlier`, and breaks nothing that worked."""
        self.tryouts.start()
        if actions.test:
            passing = self._passing(actions.test, actions.search, earlier, _MOST_CLASHES)
            found: Iterator[Moves] = (self._in_working_order(actions, moves) for moves in passing)
        else:
            found = self._by_metadata(actions.search, earlier)
        for moves in found:
            changed = [name for name in moves if moves[name] != earlier.get(name)]
            if not changed or not self.tryouts.breaks_something(moves, changed):
                yield moves

    def _in_working_order(self, actions: RepairActions, moves: Moves) -> Moves:
        """An import is of little use if the first call fails, so the suspects' exercises follow."""
        tryouts = self.tryouts
        for name in map(pip_name, actions.search):
            bench, exercise = tryouts.bench_for(moves), tryouts.bench.exercise_of(name)
            # If it worked before, these versions are no solution at all.
            if (
                bench
                and exercise
                and (failure := bench.failure(exercise))
                and tryouts.bench.failure(exercise)
            ):
                tryouts.progress.step(f"Using {name} still fails: {failure.error}")
                further = self._passing(exercise, (), moves, _MOST_CLASHES)
                moves = next((one for one in further if not tryouts.attempt(one, actions.test)), moves)
        return moves

    def _by_metadata(self, suspects: Sequence[str], moves: Moves) -> Iterator[Moves]:
        """For what cannot be run: a known limit, or else the requirements on the first suspect."""
        name = pip_name(suspects[0])
        if name != suspects[0]:
            ways = self._directions(suspects[:1], moves)
            found = [self._moved(moves, name, way.rungs[0]) for way in ways]
        else:
            goals = [need for need in self.fitter.needs.unmet if need.name == name]
            found = [self.fitter.completed(moves, goals, staying) for staying in ((), (name,))]
        ranked = sorted((one for one in found if one is not None), key=self._cost)
        distinct = {as_specs(one): one for one in (*self._as_locked(suspects, moves), *ranked)}
        return iter(distinct.values())

    def _passing(self, test: str, hints: Sequence[str], moves: Moves, depth: int) -> Iterator[Moves]:
        bench = self.tryouts.bench_for(moves)
        assert bench
        if not (failure := bench.failure(test)):
            yield moves
        elif depth:
            by_name: dict[str, str] = {}
            for spec in (*hints, *suspects_of(failure, bench.subject)):
                # The one with a limit is the longer.
                by_name[pip_name(spec)] = max(by_name.get(pip_name(spec), ""), spec, key=len)
            cures = partial(self._cures, test, moves, failure)
            for cured in self._cured(list(by_name.values()), moves, cures) if by_name else ():
                yield from self._passing(test, (), cured, depth - 1)

    def _cures(self, test: str, before: Moves, failure: ProbeFailure, moves: Moves | None) -> bool:
        """Whether the test passes, or gets as far as a clash between other packages."""
        if not moves or moves == before or self.tryouts.is_spent:
            return False
        if not (outcome := self.tryouts.attempt(moves, test)):
            return True
        bench = self.tryouts.bench_for(moves)
        is_new = without_paths(outcome.error) != without_paths(failure.error)
        others = suspects_of(outcome, bench.subject)[:2] if bench and is_new else ()
        return bool(others) and all(moves.get(name) == before.get(name) for name in map(pip_name, others))

    def _cured(self, suspects: list[str], moves: Moves, cures: Cures) -> Iterator[Moves]:
        names = list(map(pip_name, suspects))
        goals = [need for need in self.fitter.needs.unmet if need.requirer in names]
        # Of a suspect's unmet requirements, those on another suspect, or on what is not installed.
        goals = [one for one in goals if one.name in names or one.name not in self.fitter.versions(moves)]
        for plain in chain(self._as_locked(suspects, moves), [self.fitter.completed(moves, goals)]):
            if plain and cures(plain):
                yield plain
        ways = self._directions(suspects, moves)
        done: list[Direction] = []
        for number, positions in enumerate(
            chain(zip_longest(*(way.positions for way in ways)), [(), (), ()])
        ):
            if number == 2:
                yield from self._as_of_then(names, moves, cures)
            for way, position in zip(ways, positions, strict=False):
                if self.tryouts.is_spent:
                    return
                is_open = position is not None and way not in done
                if is_open and cures(self._moved(moves, way.name, way.rungs[position])):
                    done.append(way)
                    yield self._nearest(way.name, way.rungs[: position + 1], moves, cures)

    def _as_locked(self, suspects: Sequence[str], moves: Moves) -> Iterator[Moves]:
        """What pip has changed in a project goes back first."""
        versions = self.fitter.versions(moves)
        names = (
            name for name in map(pip_name, suspects) if name in self.locked and name not in self.fitter.frozen
        )
        drifted = (name for name in names if versions.get(name) != self.locked[name] and name not in moves)
        back = {name: one for name in drifted if (one := self.fitter.index.release(name, self.locked[name]))}
        return filter(None, [self.fitter.completed({**moves, **back})] if back else [])

    def _moved(self, moves: Moves, name: str, release: Release) -> Moves | None:
        return self.fitter.completed({**moves, name: release})

    def _cost(self, moves: Moves | None) -> tuple[bool, bool, bool, int]:
        names = set(moves or ())
        return moves is None, bool(names & self.fitter.frameworks), bool(names & self.pinned), len(names)

    def _directions(self, suspects: Sequence[str], moves: Moves) -> list[Direction]:
        """First those that bring the two sides' release days together, and among them the cheapest."""
        fitter, ranked = self.fitter, []
        fitter.index.fetch(map(pip_name, suspects))
        for order, spec in enumerate(suspects):
            name = pip_name(spec)
            other = next((one for one in map(pip_name, suspects) if one != name), None)
            own_day, guide = fitter.day(name, moves), fitter.day(other, moves) if other else None
            recent = not_ancient(fitter.usable(name), own_day, guide) if name == spec else fitter.usable(name)
            allowed = [
                one
                for one in recent
                if allows(spec, str(one.version)) and not fitter.is_known_bad(name, one, moves)
            ]
            own = fitter.version(name, moves)
            for is_up in (False, True) if own else (False,):
                if not (rungs := ladder(allowed, own, is_up=is_up)):
                    continue
                is_ruled_out = name != spec or rungs[0] != ladder(recent, own, is_up=is_up)[0]
                is_closer = (guide > own_day) == is_up if guide and own_day else not is_up
                day = guide + _CATCHING_UP if guide and is_up else guide
                positions = rungs_to_try(rungs, day if is_closer else None)
                # Where the catalog draws the line, the first release beyond it is the likeliest.
                positions = list(dict.fromkeys([0, *positions])) if is_ruled_out else positions
                cost = self._cost(self._moved(moves, name, rungs[positions[0]]))
                rank = (cost[:2], not (is_closer or is_ruled_out), order > 1, cost, not is_ruled_out, order)
                ranked.append((rank, Direction(name, rungs, positions)))
        return [way for _, way in sorted(ranked, key=lambda pair: pair[0])]

    def _nearest(self, name: str, rungs: list[Release], moves: Moves, cures: Cures) -> Moves:
        """A bisection. The last rung is known to work."""
        low, high, deadline = 0, len(rungs) - 1, time.monotonic() + _REFINING_SECONDS
        best = self._moved(moves, name, rungs[high])
        assert best
        while low < high and time.monotonic() < deadline:
            middle = (low + high) // 2
            nearer = self._moved(moves, name, rungs[middle])
            if nearer and len(nearer) <= len(best) and cures(nearer):
                high, best = middle, nearer
            else:
                low = middle + 1
        return best

    def _as_of_then(self, names: list[str], moves: Moves, cures: Cures) -> Iterator[Moves]:
        """For a cause that the traceback does not show: the dependencies go back to the package's time."""
        fitter, versions = self.fitter, self.fitter.versions(moves)
        for name in (one for one in names if one in versions and one not in fitter.frameworks):
            days = limits_to_try(name, versions[name], fitter.index, None, None, is_pinned=True)
            for day in (one for one in days if isinstance(one, date) and not self.tryouts.is_spent):
                if cures(fitter.completed({**moves, **(back := self._dependencies_on(name, day, moves))})):
                    yield self._fewest(back, moves, cures)
                    return

    def _dependencies_on(self, name: str, day: date, moves: Moves) -> Moves:
        fitter, back = self.fitter, {}
        names = [
            one
            for one in fitter.needs.dependencies(name)
            if one not in {*moves, *fitter.frozen, *fitter.frameworks}
        ]
        fitter.index.fetch(names)
        newer = [one for one in names if (fitter.day(one, moves) or day) > day]
        needs = [need for need in fitter.in_force(moves) if need.requirer not in newer]
        for one in newer:
            earlier = (
                release for release in reversed(fitter.usable(one)) if release.day and release.day <= day
            )
            on_it = [need for need in needs if need.name == one]
            if release := next(
                (r for r in earlier if all(need.allows(str(r.version)) for need in on_it)), None
            ):
                back[one] = release
        return back

    def _fewest(self, back: Moves, moves: Moves, cures: Cures) -> Moves:
        """Leaves out halves, then quarters and so on, of the packages that went back."""
        fitter, size = self.fitter, len(back)
        while size > 1 and not self.tryouts.is_spent:
            size, names = (size + 1) // 2, list(back)
            for group in (names[start : start + size] for start in range(0, len(names), size)):
                fewer = {name: release for name, release in back.items() if name not in group}
                if fewer and cures(fitter.completed({**moves, **fewer})):
                    back = fewer
        if len(back) == 1:
            [(name, release)] = back.items()
            later = [one for one in fitter.usable(name) if one.version > release.version]
            rungs = ladder(later, fitter.version(name, moves), is_up=False)
            return self._nearest(name, [*rungs, release], moves, cures)
        found = fitter.completed({**moves, **back})
        assert found
        return found
