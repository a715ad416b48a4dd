(* Exact arithmetic on quotients of polynomials with whole coefficients.

   A denominator is kept as a list of powers, so that a sum does not repeat the common ones. *)

From Coq Require Import Reals List Lia Nnat Env EnvRing.
From Bignums Require Import BigZ.
Import ListNotations.
Open Scope R_scope.

Definition polynomial := Pol bigZ.
Definition poly_add : polynomial -> polynomial -> polynomial := Padd 0%bigZ BigZ.add BigZ.eqb.
Definition poly_mul : polynomial -> polynomial -> polynomial :=
  Pmul 0%bigZ 1%bigZ BigZ.add BigZ.mul BigZ.eqb.
Definition poly_eqb : polynomial -> polynomial -> bool := Peq BigZ.eqb.
Definition poly_pow (p : polynomial) (n : N) : polynomial := pow_N (Pc 1%bigZ) poly_mul p n.

Definition powers := list (polynomial * N).
Record fraction := { top : polynomial; bottom : powers }.

Fixpoint expanded (b : powers) : polynomial :=
  match b with
  | [] => Pc 1%bigZ
  | (p, n) :: rest => poly_mul (poly_pow p n) (expanded rest)
  end.

Definition with_power (p : polynomial) (n : N) (b : powers) : powers :=
  match n with N0 => b | _ => (p, n) :: b end.

(* What is left of p^n and of b when their common factors are cancelled. *)
Fixpoint cancel_power (p : polynomial) (n : N) (b : powers) : N * powers :=
  match b with
  | [] => (n, [])
  | (q, k) :: rest =>
      let common := if poly_eqb p q then N.min n k else 0%N in
      let (m, rest) := cancel_power p (n - common) rest in
      (m, with_power q (k - common) rest)
  end.

Fixpoint cancel (a b : powers) : powers * powers :=
  match a with
  | [] => ([], b)
  | (p, n) :: rest =>
      let (m, b) := cancel_power p n b in
      let (rest, b) := cancel rest b in
      (with_power p m rest, b)
  end.

Definition whole (p : polynomial) := {| top := p; bottom := [] |}.
Definition number (z : Z) := whole (Pc (BigZ.of_Z z)).
Definition atom (i : positive) := whole (mk_X 0%bigZ 1%bigZ i).
Definition frac_opp r := {| top := Popp BigZ.opp (top r); bottom := bottom r |}.
Definition frac_mul r s := {| top := poly_mul (top r) (top s); bottom := bottom r ++ bottom s |}.
Definition frac_inv r := {| top := expanded (bottom r); bottom := [(top r, 1%N)] |}.
Definition frac_pow r n :=
  {| top := poly_pow (top r) n; bottom := map (fun '(p, k) => (p, k * n)%N) (bottom r) |}.
Definition frac_add r s :=
  let (a, b) := cancel (bottom r) (bottom s) in
  {| top := poly_add (poly_mul (top r) (expanded b)) (poly_mul (top s) (expanded a));
     bottom := bottom r ++ b |}.

(* A relation says that a power of an atom is a polynomial, as for a root. *)
Definition relation := (Mon * polynomial)%type.

Definition atom_power (i q : positive) : Mon :=
  match i with xH => vmon q mon0 | _ => zmon (Pos.pred i) (vmon q mon0) end.

Definition frac_eqb (relations : list relation) (r s : fraction) : bool :=
  let gap := top (frac_add r (frac_opp s)) in
  let reduced := PNSubstL 0%bigZ 1%bigZ BigZ.add BigZ.mul BigZ.eqb gap relations 1000 1000 in
  poly_eqb reduced (Pc 0%bigZ).

Definition real_of (c : bigZ) : R := IZR (BigZ.to_Z c).

Lemma coefficients :
  ring_morph 0 1 Rplus Rmult Rminus Ropp eq
    0%bigZ 1%bigZ BigZ.add BigZ.mul BigZ.sub BigZ.opp BigZ.eqb real_of.
Proof.
  unfold real_of. split; trivial; intros.
  - now rewrite BigZ.spec_add, plus_IZR.
  - now rewrite BigZ.spec_sub, minus_IZR.
  - now rewrite BigZ.spec_mul, mult_IZR.
  - now rewrite BigZ.spec_opp, opp_IZR.
  - f_equal. now apply BigZ.eqb_eq.
Qed.

Section Meaning.
(* The value of each atom. *)
Variable atoms : positive -> R.

Definition poly_value : polynomial -> R := Pphi Rplus Rmult real_of atoms.
Definition relations_hold (relations : list relation) :=
  MPcond 1 Rplus Rmult eq real_of relations atoms.
Definition represents (r : fraction) (v : R) : Prop :=
  poly_value (expanded (bottom r)) <> 0
  /\ poly_value (top r) = v * poly_value (expanded (bottom r)).

Local Notation "<< p >>" := (poly_value p).
Let R_setoid := Eqsth R.
Let R_ext := Eq_ext Rplus Rmult Ropp.
Let R_ring := Rth_ARth R_setoid R_ext RTheory.

Lemma value_add p q : <<poly_add p q>> = <<p>> + <<q>>.
Proof. apply (Padd_ok R_setoid R_ext R_ring coefficients). Qed.

Lemma value_mul p q : <<poly_mul p q>> = <<p>> * <<q>>.
Proof. apply (Pmul_ok R_setoid R_ext R_ring coefficients). Qed.

Lemma value_eqb p q : poly_eqb p q = true -> <<p>> = <<q>>.
Proof. intros H. now apply (Peq_ok R_setoid R_ext coefficients). Qed.

Lemma value_pow p n : <<poly_pow p n>> = <<p>> ^ N.to_nat n.
Proof.
  rewrite (rpow_pow_N R_power_theory). destruct n as [|n]; [reflexivity|].
  induction n; simpl in *; now rewrite ?value_mul, ?IHn.
Qed.

Lemma value_cons p n b : <<expanded ((p, n) :: b)>> = <<p>> ^ N.to_nat n * <<expanded b>>.
Proof. cbn [expanded]. now rewrite value_mul, value_pow. Qed.

Lemma value_nil : <<expanded []>> = 1.
Proof. reflexivity. Qed.

Lemma value_with_power p n b :
  <<expanded (with_power p n b)>> = <<p>> ^ N.to_nat n * <<expanded b>>.
Proof. destruct n; [simpl; ring | apply value_cons]. Qed.

Lemma value_app a b : <<expanded (a ++ b)>> = <<expanded a>> * <<expanded b>>.
Proof.
  induction a as [|[p n] a IH]; cbn [app]; rewrite ?value_nil, ?value_cons, ?IH; ring.
Qed.

Lemma cancel_power_correct p b : forall n, let (m, rest) := cancel_power p n b in
  exists c, <<p>> ^ N.to_nat n = c * <<p>> ^ N.to_nat m /\ <<expanded b>> = c * <<expanded rest>>.
Proof.
  induction b as [|[q k] b IH]; intros n; cbn [cancel_power].
  - exists 1. split; ring.
  - set (common := if poly_eqb p q then _ else _).
    assert ((common <= n /\ common <= k)%N /\ <<q>> ^ N.to_nat common = <<p>> ^ N.to_nat common)
      as [small same].
    { unfold common. destruct poly_eqb eqn:E; [rewrite (value_eqb _ _ E)|]; split; trivial; lia. }
    specialize (IH (n - common)%N). destruct cancel_power as [m rest], IH as (c & A & B).
    exists (c * <<p>> ^ N.to_nat common). rewrite value_cons, value_with_power.
    replace (N.to_nat n) with (N.to_nat common + N.to_nat (n - common))%nat by lia.
    replace (N.to_nat k) with (N.to_nat common + N.to_nat (k - common))%nat by lia.
    rewrite !pow_add, A, B, same. split; ring.
Qed.

Lemma cancel_correct a : forall b, let (a', b') := cancel a b in
  exists c, <<expanded a>> = c * <<expanded a'>> /\ <<expanded b>> = c * <<expanded b'>>.
Proof.
  induction a as [|[p n] a IH]; intros b; cbn [cancel].
  - exists 1. split; ring.
  - generalize (cancel_power_correct p b n). destruct cancel_power as [m b1]. intros (c & A & B).
    specialize (IH b1). destruct cancel as [a' b'], IH as (d & C & D).
    exists (c * d). rewrite value_cons, value_with_power, A, B, C, D. split; ring.
Qed.

Lemma represents_whole p : represents (whole p) <<p>>.
Proof. split; cbn [whole top bottom]; rewrite value_nil; [apply R1_neq_R0 | ring]. Qed.

Lemma represents_number z : represents (number z) (IZR z).
Proof. rewrite <- (BigZ.spec_of_Z z) at 2. apply (represents_whole (Pc _)). Qed.

Lemma represents_atom i : represents (atom i) (atoms i).
Proof.
  change (atoms i) with (Env.nth i atoms).
  rewrite (mkX_ok R_setoid R_ext R_ring coefficients). apply represents_whole.
Qed.

Lemma represents_opp r u : represents r u -> represents (frac_opp r) (- u).
Proof.
  intros [A B]. split; [exact A|]. cbn [frac_opp top bottom].
  rewrite <- Ropp_mult_distr_l, <- B. apply (Popp_ok R_setoid R_ext R_ring coefficients).
Qed.

Lemma represents_mul r s u v :
  represents r u -> represents s v -> represents (frac_mul r s) (u * v).
Proof.
  intros [A B] [C D]. split; cbn [frac_mul top bottom]; rewrite value_app.
  - now apply Rmult_integral_contrapositive_currified.
  - rewrite value_mul, B, D. ring.
Qed.

Lemma represents_inv r u : represents r u -> u <> 0 -> represents (frac_inv r) (/ u).
Proof.
  intros [A B] H. split; cbn [frac_inv top bottom];
    rewrite value_cons, value_nil, B, pow_1, Rmult_1_r.
  - now apply Rmult_integral_contrapositive_currified.
  - now field.
Qed.

Lemma represents_pow r u n : represents r u -> represents (frac_pow r n) (u ^ N.to_nat n).
Proof.
  assert (E : <<expanded (bottom (frac_pow r n))>> = <<expanded (bottom r)>> ^ N.to_nat n).
  { cbn [frac_pow bottom]. induction (bottom r) as [|[p k] b IH]; cbn [map].
    - now rewrite value_nil, pow1.
    - now rewrite !value_cons, IH, N2Nat.inj_mul, pow_mult, Rpow_mult_distr. }
  intros [A B]. split; rewrite E.
  - now apply pow_nonzero.
  - cbn [frac_pow top]. now rewrite value_pow, B, Rpow_mult_distr.
Qed.

Lemma represents_add r s u v :
  represents r u -> represents s v -> represents (frac_add r s) (u + v).
Proof.
  intros [A B] [C D]. unfold frac_add. generalize (cancel_correct (bottom r) (bottom s)).
  destruct cancel as [a b]. intros (c & E & F). split; cbn [top bottom]; rewrite value_app.
  - apply Rmult_integral_contrapositive_currified; trivial.
    rewrite F in C. now apply Rmult_neq_0_reg in C.
  - rewrite value_add, !value_mul, B, D, E, F. ring.
Qed.

Definition is_nonzero_constant (p : polynomial) : bool :=
  match p with Pc c => negb (Z.eqb (BigZ.to_Z c) 0) | _ => false end.

Lemma constant_top r v : is_nonzero_constant (top r) = true -> represents r v -> v <> 0.
Proof.
  intros E [_ H] ->. rewrite Rmult_0_l in H. destruct (top r); try easy.
  apply eq_IZR in H. simpl in E. now rewrite H in E.
Qed.

Lemma frac_eqb_correct relations r s u v :
  relations_hold relations -> frac_eqb relations r s = true ->
  represents r u -> represents s v -> u = v.
Proof.
  intros hold E%value_eqb Hr Hs%represents_opp. destruct (represents_add _ _ _ _ Hr Hs) as [A B].
  unfold poly_value in E at 1. rewrite <- (PNSubstL_ok R_setoid R_ext R_ring coefficients) in E
    by trivial.
  apply Rminus_diag_uniq, Rmult_eq_reg_r with (2 := A).
  rewrite Rmult_0_l. unfold Rminus. now rewrite <- B.
Qed.

Lemma relation_holds i q p relations :
  represents (whole p) (atoms i ^ Pos.to_nat q) -> relations_hold relations ->
  relations_hold ((atom_power i q, p) :: relations).
Proof.
  intros [_ E] hold. split; trivial. cbn [whole top bottom] in E. fold <<p>>.
  rewrite E, value_nil, Rmult_1_r. change (Pos.to_nat q) with (N.to_nat (Npos q)).
  rewrite (rpow_pow_N R_power_theory).
  destruct i; cbn [atom_power Mphi pow_N]; rewrite Rmult_1_l; unfold Env.hd, Env.nth, Env.jump;
    do 2 f_equal; lia.
Qed.

End Meaning.
