(* The sign of a function on a half-line, from that of its derivative. *)

From Coq Require Import Reals Lra Bool.
Set Warnings "-ambiguous-paths".
From Coquelicot Require Import Rbar Hierarchy Continuity Derive ElemFct.
From Chainproof Require Import LinkFormulas LinkIntervals LinkAlgebra.
Open Scope R_scope.

Section Monotone.
Variables (h h' : R -> R) (edge : R) (sign : bool).
Hypothesis derivative : forall y, is_derive h y (h' y).
Hypothesis direction : forall y, y <= edge -> signed sign (h' y).

Lemma monotone a b : a < b <= edge -> signed sign (h b - h a).
Proof.
  intros H. destruct (mean_value h h' a b) as (c & Hc & ->); [trivial | lra |].
  assert (S : signed sign (h' c)) by (apply direction; lra). destruct sign; simpl in *; nra.
Qed.

Lemma sign_from_edge y : signed (negb sign) (h edge) -> y <= edge -> signed (negb sign) (h y).
Proof.
  intros H [below | ->]; trivial. pose proof (monotone y edge). destruct sign; simpl in *; lra.
Qed.

Lemma sign_from_limit y : is_lim h m_infty 0 -> y <= edge -> signed sign (h y).
Proof.
  intros L Hy. pose proof (is_lim_const (h (y - 1)) m_infty) as C.
  pose proof (monotone (y - 1) y) as last. pose proof (fun z => monotone z (y - 1)) as earlier.
  destruct sign; simpl in last, earlier |- *.
  - enough (0 <= h (y - 1)) by lra. refine (is_lim_le_loc _ _ _ _ _ _ L C).
    exists (y - 1). intros z. specialize (earlier z). lra.
  - enough (h (y - 1) <= 0) by lra. refine (is_lim_le_loc _ _ _ _ _ _ C L).
    exists (y - 1). intros z. specialize (earlier z). lra.
Qed.

End Monotone.

Section Limits.
Variable bits : positive.

Definition is_rising_line (e : formula) : bool :=
  is_constant (slope e) && has_sign true (sign_on bits (point bits (Number 0)) (slope e)).

Lemma rising_line_falls_away e :
  is_rising_line e = true -> (forall y, regular e y) -> is_lim (value e) m_infty m_infty.
Proof.
  intros [constant S%has_sign_correct]%andb_prop H.
  apply sign_on_correct with (y := 0) in S; [simpl in S | apply (inside_point bits (Number 0))].
  apply is_lim_spec. intros level.
  exists (Rmin 0 ((level - value e 0) / value (slope e) 0)). intros y [A B]%Rmin_Rgt_l.
  destruct (mean_value (value e) (value (slope e)) y 0) as (c & _ & E);
    auto using slope_correct with real.
  rewrite (value_constant _ c 0 constant) in E. apply Rcomplements.Rlt_div_r in B; lra.
Qed.

(* The limit as y goes to -oo, where y occurs only in exponentials that die away. *)
Fixpoint limit (e : formula) : option formula :=
  match e with
  | Number _ | Pi => Some e
  | Y => None
  | Add a b => do a <- limit a; do b <- limit b; Some (Add a b)
  | Mul a b => do a <- limit a; do b <- limit b; Some (Mul a b)
  | Opp a => do a <- limit a; Some (Opp a)
  | Inv a => do a <- limit a; Some (Inv a)
  | Pow a n => do a <- limit a; Some (Pow a n)
  | Exp a => if is_rising_line a then Some (Number 0) else do a <- limit a; Some (Exp a)
  | Ln a => do a <- limit a; Some (Ln a)
  end.

Lemma limit_through (k h : R -> R) (l : R) :
  is_lim h m_infty l -> ex_derive k l -> is_lim (fun y => k (h y)) m_infty (k l).
Proof. intros L D. now apply (is_lim_comp_continuous h k), (ex_derive_continuous k). Qed.

Theorem limit_correct e : forall l,
  limit e = Some l -> (forall y, regular e y) -> regular l 0 ->
  is_lim (value e) m_infty (value l 0).
Proof.
  induction e; cbn [limit regular]; intros l E H Hl; succeeded; cbn [value regular] in *.
  - apply is_lim_const.
  - apply is_lim_const.
  - apply is_lim_plus'; [apply IHe1 | apply IHe2]; trivial; try apply H; apply Hl.
  - apply (is_lim_mult _ _ _ (Finite _) (Finite _)); [apply IHe1 | apply IHe2 | exact I];
      trivial; try apply H; apply Hl.
  - apply (is_lim_opp _ _ (Finite _)); auto.
  - apply (limit_through Rinv); [apply IHe; trivial; try apply H; apply Hl |].
    apply (ex_derive_inv (fun z => z)); [apply ex_derive_id | apply Hl].
  - apply (limit_through (fun z => z ^ _)); auto. apply (ex_derive_pow (fun z => z)), ex_derive_id.
  - apply (is_lim_comp exp _ _ _ m_infty is_lim_exp_m); auto using rising_line_falls_away.
    now exists 0.
  - apply limit_through; auto. eexists. apply is_derive_exp.
  - apply limit_through; [apply IHe; trivial; try apply H; apply Hl |].
    eexists. apply is_derive_ln, Hl.
Qed.

End Limits.
