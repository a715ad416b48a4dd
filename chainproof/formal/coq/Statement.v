(* Theorem 3.2 of Han, Xu and Chen, repaired, at a fixed number n of subjects.

   This file holds the definitions and the statement, and no proof. It is the only one to read
   against the paper: Coq checks that the other files prove [consistency], at the end. *)

From Coq Require Import Reals List.
From Coquelicot Require Import Hierarchy Derive.
Import ListNotations.
Open Scope R_scope.

(* The sum of h(a) over the members a of a list. *)
Fixpoint sum {A : Type} (l : list A) (h : A -> R) : R :=
  match l with
  | [] => 0
  | a :: rest => h a + sum rest h
  end.

(* 1 if the proposition holds, and 0 if not. *)
Definition indicator (P : Prop) : R := if ClassicalDedekindReals.sig_not_dec P then 1 else 0.

(** * The link (Sections 2.1, 3.1 and 3.2 of the paper) *)

(* [f x y] is the chance of the outcome x for a subject whose score is y above the other's.
   [opposite x] is the paper's -x: the same result, seen from the other side. *)
Record link : Type := {
  outcome : Type;
  outcomes : list outcome;
  opposite : outcome -> outcome;
  f : outcome -> R -> R;
}.

(* g = d/dy log f, and g2 = d/dy g. [Derive h y] is h'(y); [ex_derive h y] says that it exists. *)
Definition g (F : link) (x : outcome F) : R -> R := Derive (fun y => ln (f F x y)).
Definition g2 (F : link) (x : outcome F) : R -> R := Derive (g F x).

(* Assumptions 1 and 2. Assumption 3 is not needed, and 4 holds of any finite set of outcomes. *)
Record valid (F : link) : Prop := {
  all_listed : forall x, In x (outcomes F);
  listed_once : NoDup (outcomes F);
  f_positive : forall x y, 0 < f F x y;
  f_normalised : forall y, sum (outcomes F) (fun x => f F x y) = 1;
  opposite_twice : forall x, opposite F (opposite F x) = x;
  f_symmetric : forall x y, f F x y = f F (opposite F x) (- y);
}.

(* Definition 2. *)
Record strictly_log_concave (F : link) : Prop := {
  g_exists : forall x y, ex_derive (fun y => ln (f F x y)) y;
  g2_exists : forall x y, ex_derive (g F x) y;
  g2_negative : forall x y, g2 F x y < 0;
}.

(* The paper's C2, C3 and C4 are the best such numbers. Any others will do. *)
Record constants (F : link) (M C2 C3 C4 : R) : Prop := {
  C2_positive : 0 < C2;
  C4_positive : 0 < C4;
  C2_bounds : forall x y, Rabs y <= M -> Rabs (g F x y) <= C2;
  C3_bounds : forall x y, Rabs y <= M + 1 -> Rabs (g2 F x y) <= C3;
  C4_bounds : forall x y, Rabs y <= M + 1 -> C4 <= Rabs (g2 F x y);
}.

(** * The data (Section 2.2) *)

(* The subjects are 0, ..., n - 1. Each pair i < j is listed T times: its T chances to meet. *)
Definition fixtures (n T : nat) : list (nat * nat) :=
  flat_map (fun j => flat_map (fun i => repeat (i, j) T) (seq 0 j)) (seq 0 n).

(* The data are a list of games. In the game (i, j, x), i met j and the outcome for i was x. *)
Definition game (F : link) : Type := nat * nat * outcome F.

(* The expectation of X(games) when the true scores are u. Independently of all the others, a
   fixture (i, j) is skipped with chance 1 - p, and is played and ends in x with chance
   p f(x; u_i - u_j). So each pair meets Bin(T, p) times. *)
Fixpoint expectation (F : link) (p : R) (u : nat -> R) (to_play : list (nat * nat))
    (X : list (game F) -> R) : R :=
  match to_play with
  | [] => X []
  | (i, j) :: rest =>
      (1 - p) * expectation F p u rest X
      + p * sum (outcomes F) (fun x =>
          f F x (u i - u j) * expectation F p u rest (fun games => X ((i, j, x) :: games)))
  end.

Definition probability (F : link) (n T : nat) (p : R) (u : nat -> R)
    (event : list (game F) -> Prop) : R :=
  expectation F p u (fixtures n T) (fun games => indicator (event games)).

(** * The estimate (Section 3) *)

Definition log_likelihood (F : link) (games : list (game F)) (v : nat -> R) : R :=
  sum games (fun '(i, j, x) => ln (f F x (v i - v j))).

Definition maximiser (F : link) (games : list (game F)) (v : nat -> R) : Prop :=
  forall w, log_likelihood F games w <= log_likelihood F games v.

(* A maximiser exists, every other is a shift of it, and it gets every difference of two scores
   right to within the bound. With j = 0 and uhat_0 = u_0, that is max |uhat_i - u_i| <= bound. *)
Definition estimate_within (F : link) (n : nat) (u : nat -> R) (bound : R)
    (games : list (game F)) : Prop :=
  exists uhat,
    maximiser F games uhat
    /\ (forall v, maximiser F games v -> exists c, forall i, (i < n)%nat -> v i = uhat i + c)
    /\ (forall i j, (i < n)%nat -> (j < n)%nat -> Rabs ((uhat i - uhat j) - (u i - u j)) <= bound).

(** * The theorem *)

(* [INR] reads a natural number as a real one, and [IZR (Int_part x)] is the floor of x. *)
Definition consistency : Prop :=
  forall (F : link) (M C2 C3 C4 : R),
  valid F -> strictly_log_concave F -> constants F M C2 C3 C4 ->
  forall (n T : nat) (p : R) (u : nat -> R),
  (1 <= T)%nat -> 0 < p <= 1 ->
  (forall i j, (i < n)%nat -> (j < n)%nat -> Rabs (u i - u j) <= M) ->
  let D := INR n * (1 - (1 - p) ^ T) in
  let eps := sqrt (ln (INR n) / D) in
  let r := ln (INR n) / ln D in
  let kappa := INR T * C3 / C4 in
  let K := IZR (Int_part (2 * r)) in
  let dK := 40 * kappa * K * (12 * eps * (INR T * C2) / C4) in
  1 < D ->
  100 * kappa * r * eps <= 1 ->  (* condition (a) *)
  dK <= 1 ->                     (* condition (b) *)
  1 - 6 / INR n ^ 3 <= probability F n T p u (estimate_within F n u (2 * dK)).
